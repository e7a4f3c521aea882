PYTHON ?= $(shell command -v python3 || command -v python)
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
NODE_TOOLS := backlog.md@1.52.0 husky@9.1.7 lint-staged@16.4.0 lefthook@2.3.3
HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

.PHONY: demo test test-hosts lint wheel bench picture clean

demo: $(VENV)/.ready
	$(BIN)/python docs/demo.py

test: $(VENV)/.ready $(VENV)/.node-tools $(BIN)/git-lfs $(BIN)/shellcheck $(BIN)/chromium
	$(BIN)/python -m compileall -q backlog_memory
	$(BIN)/python -m pytest -n auto $(ARGS)

test-hosts: $(VENV)/.ready
	npm install --silent --no-audit --no-fund --prefix $(VENV)/hosts $(HOSTS)
	PATH="$(abspath $(VENV))/hosts/node_modules/.bin:$$PATH" $(BIN)/python -m pytest tests/agents/real_hosts.py $(ARGS)

lint: $(VENV)/.ready $(BIN)/shellcheck
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict backlog_memory
	$(BIN)/lint-imports --no-cache
	$(BIN)/shellcheck .ci/run .ci/provide .ci/provide-chromium hooks/launcher hooks/run-hook
	$(BIN)/check-jsonschema --quiet --builtin-schema github-actions action.yml

wheel: $(VENV)/.ready
	rm -rf dist
	$(BIN)/python -m build

bench: $(VENV)/.ready $(BIN)/chromium
	$(BIN)/python -m pip install --quiet -e '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

picture: $(VENV)/.ready $(BIN)/chromium
	$(BIN)/python -m docs.picture

clean:
	rm -rf $(VENV) dist

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	$(BIN)/python -m compileall -q backlog_memory
	touch $@

# This git stays off PATH, so that the other tests run with yours.
test: $(VENV)/.conda-tools
$(VENV)/.conda-tools: | $(VENV)/.ready
	@if command -v micromamba >/dev/null 2>&1 && micromamba create --quiet --yes --prefix $(abspath $(VENV))/tools/newer \
			--override-channels --channel conda-forge 'git>=2.54' jujutsu actionlint; then \
		ln -sf ../tools/newer/bin/jj ../tools/newer/bin/actionlint $(BIN) && touch $@; \
	else \
		echo "Without micromamba, the tests that need git 2.54, jj or actionlint run only if those are on PATH."; \
	fi

# Without install scripts, since lefthook's would add its hooks to this checkout.
$(VENV)/.node-tools: Makefile | $(VENV)/.ready
	@if command -v npm >/dev/null 2>&1; then \
		npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(VENV)/node $(NODE_TOOLS) && touch $@; \
	else \
		echo "npm is not installed, so the tests that drive Backlog.md, husky and lefthook will be skipped."; \
	fi

$(BIN)/git-lfs $(BIN)/shellcheck: | $(VENV)/.ready
	sh .ci/provide $(@F) $(@D)

$(BIN)/chromium: | $(VENV)/.ready
	@sh .ci/provide-chromium $(@D) || echo "No Chromium could be had, so the tests that drive the page will be skipped."
