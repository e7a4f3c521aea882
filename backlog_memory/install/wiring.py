"""What ties one clone to us: the launchers in the git folder, the hooks, and the merge driver."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install import scripts
from backlog_memory.install.edits import Edits, with_block, without_block
from backlog_memory.install.registry import BACKLOGS, RUNNER, registered
from backlog_memory.install.scripts import CLOSING, EXECUTABLE, OPENING
from backlog_memory.memory.scaffold import SCAFFOLD, TASK_MEMORIES

DRIVER = "merge.backlog-memory"
# Any status but our two means that we are uninstalled or crashed, and git's own markers are the safe answer.
DRIVER_COMMAND = (
    'sh "$(git rev-parse --git-common-dir)/backlog-memory/backlog-memory" hook merge %O %A %B %L %P; '
    "case $? in 0) ;; 10) exit 1 ;; *) git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B ;; esac"
)


def new_edits(repo: Repo, *, dry_run: bool = False) -> Edits:
    return Edits(repo.root, repo.shared_state / "edited.json", dry_run=dry_run)


def wired_python(repo: Repo) -> str | None:
    """The interpreter that the launcher starts, if it still exists."""
    line = re.search(r"^python=(.+)$", read_text(repo.shared_state / LAUNCHER), re.MULTILINE)
    python = shlex.split(line[1])[0] if line else ""
    return python if os.access(python, os.X_OK) else None


def wire(repo: Repo, projects: list[Project], edits: Edits, runner: str | None, python: str | None = None) -> None:
    """`runner` is what `registry.describe_runner` says, or None for plain hooks."""
    interpreter = shlex.quote(Path(python or sys.executable).as_posix())
    edits.write(repo.shared_state / LAUNCHER, scripts.template("launcher").replace("@PYTHON@", interpreter), EXECUTABLE)
    edits.write(repo.shared_state / "run-hook", scripts.template("run-hook"), EXECUTABLE)
    edits.write(repo.shared_state / RUNNER, runner)
    register(repo, (project.location for project in projects), edits)
    scripts.set_config(repo, edits, DRIVER, {"driver": DRIVER_COMMAND})
    scripts.install(repo, edits)


def register(repo: Repo, locations: Iterable[str], edits: Edits) -> None:
    """`info/attributes` overrides the committed `merge=union`, so only clones that have the driver name it."""
    known = sorted({*registered(repo), *locations})
    edits.write(repo.shared_state / BACKLOGS, "".join(f"{location}\n" for location in known))
    folders = ["/" + re.sub(r'[][*?\\" #!]', "?", location) + "memory/" for location in known]
    attributes = [
        f"{folder}{pattern} merge=backlog-memory"
        for folder in folders
        for pattern in (*TASK_MEMORIES, "knowledge/**/*.md")
    ]
    # Also ignored on a branch from before memory/.gitignore.
    for name, lines in (("attributes", attributes), ("exclude", [f"{folder}.context.md" for folder in folders])):
        path, block = repo.common_dir / "info" / name, "".join(f"{line}\n" for line in (OPENING, *lines, CLOSING))
        edits.write(path, with_block(edits.read(path) or "", block, OPENING, CLOSING))


def unwire(repo: Repo, edits: Edits) -> None:
    """The trash, the journal and the working tier stay: they may hold the only copy of a note."""
    scripts.uninstall(repo, edits)
    scripts.remove_config(repo, edits, DRIVER)
    for name in ("attributes", "exclude"):
        if OPENING in (text := edits.read(repo.common_dir / "info" / name) or ""):
            edits.write(repo.common_dir / "info" / name, without_block(text, OPENING, CLOSING) or None)
    for name in ("run-hook", LAUNCHER, RUNNER, BACKLOGS, "announcement", "edited.json"):
        edits.write(repo.shared_state / name, None)


def scaffold(project: Project, edits: Edits) -> None:
    for path, text in SCAFFOLD.items():
        file = project.tree.locate(path)
        present = edits.read(file)
        if present is None:
            edits.write(file, text)
        elif missing := [line for line in text.splitlines() if line not in present and not line.startswith("#")]:
            edits.change(file, lambda old, lines=missing: "\n".join([*old.splitlines(), *lines, ""]))  # type: ignore[misc]


def stage_scaffold(project: Project) -> None:
    """Add those that git lacks to the commit being made. A file that exists is never changed here."""
    assert project.repo
    index = IndexTree(project.repo, project.location)
    absent = [path for path in SCAFFOLD if not index.exists(path)]
    if absent and not project.ignores_memory():
        for path in absent:
            if not project.tree.exists(path):
                project.tree.write(path, SCAFFOLD[path])
            index.write(path, project.tree.read(path) or "")
        index.flush()
