"""Our entry in the config of pre-commit or prek, and installing the runner."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import newline_of, one_line
from backlog_memory.git.repo import Repo
from backlog_memory.install import registry
from backlog_memory.install.blocks import CLOSING, OPENING
from backlog_memory.install.edits import Edits, block_span, portable_command, without_block

_RUNNER_CONFIG = ".pre-commit-config.yaml"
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
    return bool(registry.configured_ids(repo) and registry.runner_script(repo))


def install(repo: Repo, edits: Edits) -> None:
    if not registry.configured_ids(repo) or OPENING in (edits.read(repo.root / _RUNNER_CONFIG) or ""):
        edits.change(repo.root / _RUNNER_CONFIG, _with_entry)
    if registry.runner_script(repo):
        return
    command = _runner_command(repo)
    edits.note("run", "pre-commit install")
    if not edits.dry_run:
        done = subprocess.run([*command, "install"], cwd=repo.root, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RefusedError(
                f"`pre-commit install` failed: {one_line(done.stdout + done.stderr)[:200]} Try `--hooks plain`."
            )


def _runner_command(repo: Repo) -> list[str]:
    pre_commit = _pre_commit_command()
    if pre_commit and not repo.config("core.hooksPath"):
        return pre_commit
    if prek := shutil.which("prek"):
        return [prek]
    cause = "pre-commit does not install while core.hooksPath is set" if pre_commit else "pre-commit is not installed"
    raise RefusedError(f"{cause}. Use `backlog-memory init --hooks plain`, or install the [pre-commit] extra or prek.")


def _pre_commit_command() -> list[str]:
    if find_spec("pre_commit"):
        return [sys.executable, "-m", "pre_commit"]
    program = shutil.which("pre-commit")
    return [program] if program else []


def _with_entry(text: str) -> str:
    """Add our entry first in the list of repos, at whatever indentation the file uses, or renew its command."""
    if span := block_span(text, OPENING, CLOSING):
        renewed = re.sub(r"sh -c '.*hook entry all.*'", lambda _: f"sh -c '{_COMMAND}'", text[span[0] : span[1]])
        return text[: span[0]] + renewed + text[span[1] :]
    newline = newline_of(text)
    text = text if text.strip() else "repos:\n"
    found = re.search(r"^\ufeff?repos: *(\[ *\])? *(#[^\r\n]*)?(?:\r?\n|\Z)", text, re.MULTILINE)
    if not found:
        raise RefusedError(
            f"{_RUNNER_CONFIG} has no `repos:` list that can be extended. Add the entry by hand, as the README shows."
        )
    empty_list, rest = found[1] or "", text[found.end() :]
    first_item = None if empty_list else re.search(r"^( *)- ", rest, re.MULTILINE)
    indent = first_item[1] if first_item else "  "
    key = found[0].replace(empty_list, "").rstrip()
    block = "".join(f"{indent}{line}{newline}" for line in _ENTRY.splitlines())
    return f"{text[: found.start()]}{key}{newline}{block}{rest}"


def _without_entry(text: str) -> str:
    stripped = without_block(re.sub(rf"(?m)^ +(?={OPENING})", "", text), OPENING, CLOSING)
    return re.sub(r"(?m)^repos:(?=\s*\Z)", "repos: []", stripped) if stripped != text else text


def uninstall(repo: Repo, edits: Edits) -> None:
    edits.revert(repo.root / _RUNNER_CONFIG, _without_entry)
    if not edits.dry_run and registry.configured_ids(repo):
        console.remark(
            f"Remove the backlog-memory entry from {_RUNNER_CONFIG} too, or the next commit installs the hooks again."
        )
