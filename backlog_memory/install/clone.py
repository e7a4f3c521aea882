"""What ties one clone to us: the launchers in the git folder, the hooks, and the merge driver."""

import re
import shlex
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import console
from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.files import write_atomic
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.install import backlogs, config, gate_status, managers, registry, scripts
from backlog_memory.install.blocks import CLOSING, EXECUTABLE, OPENING, template
from backlog_memory.install.edits import Edits, with_block, without_block
from backlog_memory.install.registry import RUNNER
from backlog_memory.install.route import RUN_HOOK
from backlog_memory.lifecycle import pending
from backlog_memory.memory.scaffold import ATTRIBUTES, SCAFFOLD, TASK_MEMORIES, without_union
from backlog_memory.merging import misfiled

DRIVER = "merge.backlog-memory"
# Any status but our two means that we are uninstalled or crashed, and git's own markers are the safe answer.
DRIVER_COMMAND = (
    'sh "$(git rev-parse --git-common-dir)/backlog-memory/backlog-memory" hook merge %O %A %B %L %P; '
    "case $? in 0) ;; 10) exit 1 ;; *) git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B ;; esac"
)
_EDIT_RECORD = "edited.json"
_ANNOUNCEMENT = (
    "backlog-memory: installed its git hooks and merge driver into this clone.\n"
    "To give a coding agent the memory, run `backlog-memory init --agent claude` (or codex, gemini, cursor, copilot).\n"
)


def new_edits(repo: Repo, *, dry_run: bool = False) -> Edits:
    return Edits(repo, repo.shared_state / _EDIT_RECORD, dry_run=dry_run)


def edits_in(repo: Repo, outer: Edits) -> Edits:
    """Return the edits for the repository that holds a backlog, reported together with those of the one around it."""
    if repo.root == outer.top:
        return outer
    return Edits(repo, repo.shared_state / _EDIT_RECORD, dry_run=outer.dry_run, report_to=outer)


def install(repo: Repo, projects: list[Project], edits: Edits, runner: str | None, python: str | None = None) -> None:
    """Install everything in one clone. `runner` is what `registry.describe_runner` says, or None for plain hooks."""
    edits.write(repo.shared_state / RUNNER, runner)
    install_in_git_folder(repo, projects, edits, python)
    scripts.install(repo, edits)


def install_in_git_folder(repo: Repo, projects: list[Project], edits: Edits, python: str | None) -> None:
    """Install everything but the hook files."""
    install_launcher(repo, edits, python)
    edits.write(repo.shared_state / RUN_HOOK, template(RUN_HOOK), EXECUTABLE)
    register(repo, (project.location for project in projects), edits)
    config.set_value(repo, edits, DRIVER, "driver", DRIVER_COMMAND)


def install_launcher(repo: Repo, edits: Edits, python: str | None = None) -> None:
    interpreter = shlex.quote(Path(python or sys.executable).as_posix())
    edits.write(repo.shared_state / LAUNCHER, template("launcher").replace("@PYTHON@", interpreter), EXECUTABLE)


def install_from_hook(repo: Repo) -> None:
    """Install from inside a hook, where no tracked file may change."""
    is_new = not registry.is_installed(repo)
    present = backlogs.own(repo) if is_new else []
    if is_new and not backlogs.may_wire(repo, present):
        return
    projects = [project for project in present if project.settings.wire]
    edits, folder = new_edits(repo), repo.hooks_folder().resolve()
    is_in_work_tree = folder.is_relative_to(repo.root) and not folder.is_relative_to(repo.common_dir)
    # First, so that the scripts stay due for as long as these cannot be written.
    if not is_in_work_tree or managers.is_huskys_own(folder):
        scripts.install(repo, edits)
    install_in_git_folder(repo, projects, edits, registry.installed_python(repo))
    if is_new:
        welcome(repo, projects)


def welcome(repo: Repo, projects: list[Project]) -> None:
    """Finish the set-up of a clone that installed itself.

    Post-commit says so, since runners hide a passing hook's output.
    """
    for project in projects:
        catch_up(project)
    announcement = _ANNOUNCEMENT + "".join(f"{gap}\n" for gap in gate_status.gaps(repo))
    write_atomic(repo.shared_state / "announcement", console.runnable(announcement).encode())


def catch_up(project: Project) -> None:
    """Have the next commit mend what merges did before any hook could see them."""
    pending.schedule_joins(project)
    misfiled.schedule(project)


def register(repo: Repo, locations: Iterable[str], edits: Edits) -> None:
    """Record the backlogs, and name the merge driver for their memories.

    That is done in `info/attributes`, so only clones that have the driver name it.
    """
    known = sorted({*backlogs.registered(repo), *locations})
    edits.write(repo.shared_state / backlogs.REGISTER, "".join(f"{location}\n" for location in known))
    folders = ["/" + re.sub(r'[][*?\\" #!]', "?", location) + "memory/" for location in known]
    merged = [folder + pattern for folder in folders for pattern in (*TASK_MEMORIES, "knowledge/**/*.md")]
    _write_info(repo, edits, "attributes", [f"{pattern} merge=backlog-memory" for pattern in merged])
    # Also ignored on a branch from before memory/.gitignore.
    _write_info(repo, edits, "exclude", [f"{folder}.context.md" for folder in folders])


def _write_info(repo: Repo, edits: Edits, name: str, lines: list[str]) -> None:
    path, block = repo.common_dir / "info" / name, "\n".join([OPENING, *lines, CLOSING, ""])
    edits.write(path, with_block(edits.read(path) or "", block, OPENING, CLOSING))


def uninstall(repo: Repo, edits: Edits) -> None:
    """Take everything out of one clone.

    The trash, the journal and the working tier stay: they may hold the only copy of a note.
    """
    scripts.uninstall(repo, edits)
    config.remove_sections(repo, edits, f"{DRIVER}.")
    for name in ("attributes", "exclude"):
        if OPENING in (text := edits.read(repo.common_dir / "info" / name) or ""):
            edits.write(repo.common_dir / "info" / name, without_block(text, OPENING, CLOSING) or None)
    for name in (RUN_HOOK, LAUNCHER, RUNNER, backlogs.REGISTER, "announcement", _EDIT_RECORD):
        edits.write(repo.shared_state / name, None)


def scaffold(project: Project, edits: Edits) -> None:
    for path, text in SCAFFOLD.items():
        file = project.tree.locate(path)
        if edits.read(file) is None:
            edits.write(file, text)
        else:
            edits.change(file, partial(_with_lines_of, wanted=text))


def _with_lines_of(text: str, wanted: str) -> str:
    text = without_union(text)
    missing = [line for line in wanted.splitlines() if line not in text and not line.startswith("#")]
    return "\n".join([*text.splitlines(), *missing, ""]) if missing else text


def replace_union(project: Project) -> None:
    """Renew our `.gitattributes` in the commit being made. The blob and the file are changed apart."""
    if "merge=union" in (project.tree.read(ATTRIBUTES) or ""):
        index = IndexTree(require_repo(project.repo), project.location)
        for tree in (index, project.tree):
            if (text := tree.read(ATTRIBUTES) or "") != without_union(text):
                tree.write(ATTRIBUTES, without_union(text))
        index.flush()


def stage_scaffold(project: Project) -> None:
    """Add those that git lacks to the commit being made. A file that exists is never changed here."""
    index = IndexTree(require_repo(project.repo), project.location)
    absent = [path for path in SCAFFOLD if not index.exists(path)]
    if absent and not project.ignores_memory():
        for path in absent:
            if not project.tree.exists(path):
                project.tree.write(path, SCAFFOLD[path])
            index.write(path, project.tree.read(path) or "")
        index.flush()
