"""Finding backlog folders the way Backlog.md does, and the folder in `.git` that holds the state of each.

A backlog that has moved keeps its state folder, so branches from before and after the move share one journal and trash.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from backlog_memory.base import frontmatter
from backlog_memory.base.files import list_folder, read_text, write_atomic
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Repo

ROOT_CONFIG = "backlog.config.yml"

_FOLDERS = ("backlog", ".backlog")
CONFIGS = ("config.yml", "config.yaml")

_RECORD = "owner"
_VERSION = "1"
_STATE_FOLDER = regex(r".*-[0-9a-f]{8}")


def config_of(backlog: Path) -> Path | None:
    for folder in backlog.parents:
        if _declared_in(folder) == backlog:
            return folder / ROOT_CONFIG
    return _config_in(backlog)


def _config_in(backlog: Path) -> Path | None:
    return next((backlog / name for name in CONFIGS if (backlog / name).is_file()), None)


def _declared_in(folder: Path) -> Path | None:
    if not (folder / ROOT_CONFIG).is_file():
        return None
    config = frontmatter.read_flat(read_text(folder / ROOT_CONFIG))
    if not project_name(config):
        return None
    named = frontmatter.text_of(config, "backlog_directory", "backlogdirectory").replace("\\", "/")
    target = Path(os.path.normpath(folder / named))
    if not os.path.isabs(named) and folder in target.parents:
        return target
    return next((folder / name for name in _FOLDERS if (folder / name).is_dir()), folder / _FOLDERS[0])


def _configured_in(folder: Path) -> Path | None:
    return _declared_in(folder) or next((folder / name for name in _FOLDERS if _config_in(folder / name)), None)


def _unconfigured_in(folder: Path) -> Path | None:
    return next((folder / name for name in _FOLDERS if (folder / name / "tasks").is_dir()), None)


def _repository_of_its_own(folder: Path) -> Path | None:
    """Find a backlog that is a submodule, seen from inside."""
    config = _config_in(folder) if (folder / ".git").exists() else None
    return folder if config and project_name(frontmatter.read_flat(read_text(config))) else None


def project_name(config: frontmatter.Fields) -> str:
    return frontmatter.text_of(config, "project_name", "projectname")


def nearest(start: Path, top: Path | None) -> Path | None:
    """Find the backlog at or above a folder.

    A folder without a configuration may be source code, so it counts only if there is nothing better above it.
    """
    folders = [folder for folder in (start, *start.parents) if top is None or folder.is_relative_to(top)]
    for backlog_in in (_configured_in, _unconfigured_in, _repository_of_its_own):
        if found := next(filter(None, map(backlog_in, folders)), None):
            return found
    return None


def governing(repo: Repo, folders: Iterable[str]) -> list[Path]:
    """List the backlogs that govern these folders of the repository."""
    found = {nearest(repo.root / folder, repo.root) for folder in {"", *folders}}
    real = {backlog.resolve() for backlog in found if backlog}
    return [backlog for backlog in sorted(real) if backlog.is_relative_to(repo.root)]


def everywhere_in(repo: Repo) -> list[Path]:
    patterns = [f":(glob)**/{ROOT_CONFIG}", *(f":(glob)**/{folder}/config.y*ml" for folder in _FOLDERS)]
    configs = repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    return governing(repo, (path.rpartition("/")[0] for path in configs))


class _Record(NamedTuple):
    state_in: str
    project_name: str


def _name_by_location(repo: Repo, backlog: Path) -> str:
    relative = backlog.relative_to(repo.root).as_posix()
    return f"{backlog.name.lstrip('.')}-{short_hash('' if relative == '.' else relative + '/')}"


def _read_owner(repo: Repo, name: str) -> _Record | None:
    lines = read_text(repo.shared_state / name / _RECORD).split("\n")
    return _Record(*lines[1:3]) if lines[0] == _VERSION and len(lines) > 2 else None


def state_folder_for(repo: Repo, backlog: Path, project_name: str) -> str:
    own = _name_by_location(repo, backlog)
    if record := _read_owner(repo, own):
        return record.state_in
    if (repo.shared_state / own).is_dir():
        return own
    return _left_behind(repo, project_name) or own


def remember_state_folder(repo: Repo, backlog: Path, project_name: str, state_in: str) -> None:
    own = _name_by_location(repo, backlog)
    if _read_owner(repo, own) != (state_in, project_name):
        record = f"{_VERSION}\n{state_in}\n{project_name}\n"
        write_atomic(repo.shared_state / own / _RECORD, record.encode(errors="replace"), durable=False)


def _left_behind(repo: Repo, project_name: str) -> str | None:
    """Find the one folder that no backlog here answers to, unless it says that it is another project's."""
    names = filter(_STATE_FOLDER.fullmatch, list_folder(repo.shared_state))
    records = {name: _read_owner(repo, name) or _Record(name, project_name) for name in names}
    candidates = {record.state_in for record in records.values() if record.project_name == project_name}
    if candidates:
        present = (_name_by_location(repo, backlog) for backlog in everywhere_in(repo))
        candidates -= {records[name].state_in for name in present if name in records}
    return candidates.pop() if len(candidates) == 1 else None
