"""Our entry in the config of pre-commit or prek, and installing the runner."""

import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import one_line
from backlog_memory.git.repo import Repo
from backlog_memory.install import registry
from backlog_memory.install.blocks import CLOSING, OPENING
from backlog_memory.install.edits import Edits, block_span, portable_command, without_block

_USUAL_CONFIG = ".pre-commit-config.yaml"
# A teammate who has not installed us is not stopped. CI is, since "Passed" there would say that it was scanned.
_COMMAND = portable_command(
    "hook entry all",
    otherwise='case ${CI:-0} in 0|false) ;; *) echo "backlog-memory is not installed here, so nothing was scanned."; '
    "exit 1 ;; esac",
)
_ENTRY = f"""\
{OPENING}
- repo: local
  hooks:
    - id: backlog-memory
      name: backlog-memory
      entry: >-
        sh -c '{_COMMAND}'
      language: system
      pass_filenames: false
      always_run: true
      stages: [pre-commit]
{CLOSING}
"""


def has_entry(repo: Repo) -> bool:
    if registry.is_installed(repo):
        return registry.uses_runner(repo) and bool(registry.active_parts(repo))
    return bool(registry.configured_parts(repo) and registry.runner_script(repo))


def install(repo: Repo, edits: Edits) -> None:
    script = registry.runner_script(repo)
    name = _config_that_is_read(repo, script)
    text = edits.read(repo.root / name) or ""
    if OPENING in text or not registry.parts_in(text):
        if name.endswith(".toml"):
            raise RefusedError(
                f"prek reads only {name} here, which we do not edit. Add the `backlog-memory` hook to it by hand, or "
                "use `backlog-memory init --hooks plain`."
            )
        edits.change(repo.root / name, partial(_with_entry, name=name))
    if script:
        return
    command = _runner_command(repo, name)
    edits.note("run", "pre-commit install")
    if not edits.dry_run:
        done = subprocess.run([*command, "install"], cwd=repo.root, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RefusedError(
                f"`pre-commit install` failed: {one_line(done.stdout + done.stderr)[:200]} Try `--hooks plain`."
            )


def _config_that_is_read(repo: Repo, script: str) -> str:
    """Name the one config that the runner reads. A second file would hide the team's hooks from prek."""
    if named := registry.configs_named_in(script):
        return named[0]
    if script and "prek" not in script:
        return _USUAL_CONFIG
    return next((name for name in registry.RUNNER_CONFIGS if (repo.root / name).exists()), _USUAL_CONFIG)


def _runner_command(repo: Repo, config: str) -> list[str]:
    if not (pre_commit := _pre_commit_command()):
        cause = "pre-commit is not installed"
    elif config != _USUAL_CONFIG:
        cause = f"pre-commit does not read {config}"
    elif repo.config("core.hooksPath"):
        cause = "pre-commit does not install while core.hooksPath is set"
    else:
        return pre_commit
    if prek := shutil.which("prek"):
        return [prek]
    raise RefusedError(f"{cause}. Use `backlog-memory init --hooks plain`, or install the [pre-commit] extra or prek.")


def _pre_commit_command() -> list[str]:
    if find_spec("pre_commit"):
        return [sys.executable, "-m", "pre_commit"]
    program = shutil.which("pre-commit")
    return [program] if program else []


def _with_entry(text: str, name: str) -> str:
    """Add our entry first in the list of repos, at whatever indentation the file uses, or renew its command."""
    if span := block_span(text, OPENING, CLOSING):
        renewed = re.sub(r"sh -c '.*hook entry all.*'", lambda _: f"sh -c '{_COMMAND}'", text[span[0] : span[1]])
        return text[: span[0]] + renewed + text[span[1] :]
    text = text if text.strip() else "repos:\n"
    found = re.search(r"^repos: *(\[ *\])? *(#[^\n]*)?(?:\n|\Z)", text, re.MULTILINE)
    if not found:
        raise RefusedError(
            f"{name} has no `repos:` list that can be extended. Add the entry by hand, as the README shows."
        )
    empty_list, rest = found[1] or "", text[found.end() :]
    first_item = None if empty_list else re.search(r"^( *)- ", rest, re.MULTILINE)
    indent = first_item[1] if first_item else "  "
    key = found[0].replace(empty_list, "").rstrip()
    block = "".join(f"{indent}{line}\n" for line in _ENTRY.splitlines())
    return f"{text[: found.start()]}{key}\n{block}{rest}"


def _without_entry(text: str) -> str:
    stripped = without_block(re.sub(rf"(?m)^ +(?={OPENING})", "", text), OPENING, CLOSING)
    return re.sub(r"(?m)^repos:(?=\s*\Z)", "repos: []", stripped) if stripped != text else text


def uninstall(repo: Repo, edits: Edits) -> None:
    for name in registry.config_names(repo):
        edits.revert(repo.root / name, _without_entry)
        if not edits.dry_run and registry.parts_in(edits.read(repo.root / name) or ""):
            console.remark(f"Remove the backlog-memory entry from {name} too, or the next commit installs it again.")
