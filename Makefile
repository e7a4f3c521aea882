PYTHON ?= $(shell command -v python3 || command -v python)
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
BACKLOG_MD := backlog.md@1.52.0
HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

.PHONY: demo test test-hosts lint wheel bench clean

demo: $(VENV)/.ready
	$(BIN)/python docs/demo.py

test: $(VENV)/.ready $(VENV)/.backlog-md
	$(BIN)/python -m pytest -n auto $(ARGS)

test-hosts: $(VENV)/.ready
	npm install --silent --no-audit --no-fund --prefix $(VENV)/hosts $(HOSTS)
	PATH="$(abspath $(VENV))/hosts/node_modules/.bin:$$PATH" $(BIN)/python -m pytest tests/agents/real_hosts.py $(ARGS)

lint: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict backlog_memory
	$(BIN)/lint-imports --no-cache

wheel: $(VENV)/.ready
	rm -rf dist
	$(BIN)/python -m build

bench: $(VENV)/.ready
	$(BIN)/python -m pip install --quiet -e '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) dist

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	$(BIN)/python -m compileall -q backlog_memory
	touch $@

$(VENV)/.backlog-md: Makefile | $(VENV)/.ready
	@if command -v npm >/dev/null 2>&1; then \
		npm install --silent --no-audit --no-fund --prefix $(VENV)/node $(BACKLOG_MD) && touch $@; \
	else \
		echo "npm is not installed, so the tests that drive the Backlog.md CLI will be skipped."; \
	fi
