"""`init` and `uninstall`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from backlog_memory.agents import context_file
from backlog_memory.backlog.project import Project
from backlog_memory.base import console, frontmatter
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.base.text import newline_of, one_line, split_lines
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.install import agents, registry, scripts, wiring
from backlog_memory.install.edits import Edits, portable_command, without_block
from backlog_memory.install.scripts import CLOSING, OPENING
from backlog_memory.memory import layout
from backlog_memory.memory.scaffold import SCAFFOLD

_CALLBACK = portable_command('sync "$TASK_ID"')
_CALLBACK_KEY = re.compile(r"\ufeff?(?:onStatusChange|on_status_change)\s*:")
_RUNNER_CONFIG = ".pre-commit-config.yaml"
_ENTRY = f"""\
{OPENING}
- repo: local
  hooks:
    - id: backlog-memory
      name: backlog-memory
      entry: >-
        sh -c '{portable_command("hook entry all")}'
      language: system
      pass_filenames: false
      always_run: true
      stages: [pre-commit]
{CLOSING}
"""


def init(projects: list[Project], hooks: str | None, hosts: Sequence[str], *, dry_run: bool) -> Edits:
    """A rehearsal comes first, so that a refusal leaves nothing half done."""
    repo = require_repo(projects[0].repo)
    with_runner = hooks == "pre-commit" or (hooks is None and _has_entry(repo))
    rehearsal = _install(repo, projects, hosts, wiring.new_edits(repo, dry_run=True), with_runner=with_runner)
    return rehearsal if dry_run else _install(repo, projects, hosts, wiring.new_edits(repo), with_runner=with_runner)


def _has_entry(repo: Repo) -> bool:
    if registry.is_wired(repo):
        return registry.uses_runner(repo) and bool(registry.active_parts(repo))
    return bool(registry.configured_ids(repo) and scripts.runner_script(repo))


def _install(repo: Repo, projects: list[Project], hosts: Sequence[str], edits: Edits, *, with_runner: bool) -> Edits:
    for project in projects:
        _ = project.settings  # refuses a broken file
        wiring.scaffold(project, edits)
        _set_callback(project, edits)
        agents.install(project, hosts, edits)
    if with_runner:
        _install_runner(repo, edits)
    # The entry's own environment stays in charge, or the two would take turns at rewiring.
    python = wiring.wired_python(repo) if with_runner and registry.uses_runner(repo) else None
    wiring.wire(repo, projects, edits, registry.describe_runner(repo) if with_runner else None, python)
    for project in () if edits.dry_run else projects:
        context_file.keep_current(project)
    return edits


def _set_callback(project: Project, edits: Edits) -> None:
    if not project.config_path:
        return
    current = frontmatter.text_of(project.config, "onstatuschange", "on_status_change")
    if not current:
        edits.change(project.config_path, _with_callback)
    elif "backlog-memory" not in current and not edits.dry_run:
        console.remark("onStatusChange is taken, so a memory appears at the next commit or `backlog-memory sync`.")


def _with_callback(text: str) -> str:
    newline = newline_of(text)
    kept = "".join(line for line in split_lines(text) if not _CALLBACK_KEY.match(line))
    return f"{kept}{newline * (not kept.endswith(chr(10)) and bool(kept))}onStatusChange: '{_CALLBACK}'{newline}"


def _without_callback(text: str) -> str:
    return "".join(
        line
        for line in split_lines(text)
        if not (_CALLBACK_KEY.match(line) and line.partition(":")[2].strip().strip("'") == _CALLBACK)
    )


def _install_runner(repo: Repo, edits: Edits) -> None:
    if not registry.configured_ids(repo, read_text(repo.shared_state / registry.RUNNER).splitlines()[1:]):
        edits.change(repo.root / _RUNNER_CONFIG, _with_entry)
    if scripts.runner_script(repo):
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
    pre_commit = [sys.executable, "-m", "pre_commit"] if find_spec("pre_commit") else [shutil.which("pre-commit") or ""]
    if pre_commit[0] and not repo.config("core.hooksPath"):
        return pre_commit
    if prek := shutil.which("prek"):
        return [prek]
    cause = (
        "pre-commit does not install while core.hooksPath is set" if pre_commit[0] else "pre-commit is not installed"
    )
    raise RefusedError(f"{cause}. Use `backlog-memory init --hooks plain`, or install the [pre-commit] extra or prek.")


def _with_entry(text: str) -> str:
    """First in the list of repos, at whatever indentation the file uses."""
    newline = newline_of(text)
    text = text if text.strip() else "repos:\n"
    found = re.search(r"^\ufeff?repos: *(\[ *\])? *(#[^\r\n]*)?(?:\r?\n|\Z)", text, re.MULTILINE)
    if not found:
        raise RefusedError(
            f"{_RUNNER_CONFIG} has no `repos:` list that can be extended. Add the entry by hand, as the README shows."
        )
    item = None if found[1] else re.search(r"^( *)- ", text[found.end() :], re.MULTILINE)
    block = "".join(f"{item[1] if item else '  '}{line}{newline}" for line in _ENTRY.splitlines())
    return (
        f"{text[: found.start()]}{found[0].replace(found[1] or '[]', '').rstrip()}{newline}{block}{text[found.end() :]}"
    )


def _without_entry(text: str) -> str:
    stripped = without_block(re.sub(rf"(?m)^ +(?={OPENING})", "", text), OPENING, CLOSING)
    return re.sub(r"(?m)^repos:(?=\s*\Z)", "repos: []", stripped) if stripped != text else text


def uninstall(repo: Repo, projects: list[Project], *, dry_run: bool) -> Edits:
    edits = wiring.new_edits(repo, dry_run=dry_run)
    for project in projects:
        agents.uninstall(project, edits)
        if project.config_path:
            edits.revert(project.config_path, _without_callback)
        _remove_scaffold(project, edits)
    edits.revert(repo.root / _RUNNER_CONFIG, _without_entry)
    wiring.unwire(repo, edits)
    if not dry_run and registry.configured_ids(repo):
        console.remark(
            f"Remove the backlog-memory entry from {_RUNNER_CONFIG} too, or the next commit wires the hooks again."
        )
    return edits


def _remove_scaffold(project: Project, edits: Edits) -> None:
    """Only from a folder that holds nothing else: memories stay, and teammates' merges rely on these files."""
    names = {*project.tree.names(layout.ACTIVE), *project.tree.names(layout.ARCHIVE)}
    if names <= {"archive", ".gitattributes", ".gitignore", ".gitkeep", ".context.md"}:
        for path, text in SCAFFOLD.items():
            if project.tree.read(path) == text:
                edits.write(project.tree.locate(path), None)
        for folder in () if edits.dry_run else (layout.ARCHIVE, layout.ACTIVE):
            with suppress(OSError):
                project.tree.locate(folder).rmdir()
