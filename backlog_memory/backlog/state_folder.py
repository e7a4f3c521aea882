"""The name under which a backlog keeps its local state in the git folder.

The name comes from the backlog's location. A backlog that has moved goes on using the folder that it left behind, so
branches from before and after the move share one journal, one trash and one working tier.
"""

from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog import discovery
from backlog_memory.base.files import list_folder, read_text, write_atomic
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Repo

_RECORD = "owner"
_VERSION = "1"
_STATE_FOLDER = regex(r".*-[0-9a-f]{8}")


class _Record(NamedTuple):
    state_in: str
    project_name: str


def _name_by_location(repo: Repo, backlog: Path) -> str:
    relative = backlog.relative_to(repo.root).as_posix()
    return f"{backlog.name.lstrip('.')}-{short_hash('' if relative == '.' else relative + '/')}"


def _read(repo: Repo, name: str) -> _Record | None:
    lines = read_text(repo.shared_state / name / _RECORD).split("\n")
    return _Record(*lines[1:3]) if lines[0] == _VERSION and len(lines) > 2 else None


def name_for(repo: Repo, backlog: Path, project_name: str) -> str:
    own = _name_by_location(repo, backlog)
    if record := _read(repo, own):
        return record.state_in
    if (repo.shared_state / own).is_dir():
        return own
    return _left_behind(repo, project_name) or own


def remember(repo: Repo, backlog: Path, project_name: str, state_in: str) -> None:
    own = _name_by_location(repo, backlog)
    if _read(repo, own) != (state_in, project_name):
        record = f"{_VERSION}\n{state_in}\n{project_name}\n"
        write_atomic(repo.shared_state / own / _RECORD, record.encode(errors="replace"), durable=False)


def _left_behind(repo: Repo, project_name: str) -> str | None:
    """Find the one folder that no backlog here answers to, unless it says that it is another project's."""
    names = filter(_STATE_FOLDER.fullmatch, list_folder(repo.shared_state))
    records = {name: _read(repo, name) or _Record(name, project_name) for name in names}
    candidates = {record.state_in for record in records.values() if record.project_name == project_name}
    if candidates:
        present = (_name_by_location(repo, backlog) for backlog in discovery.everywhere_in(repo))
        candidates -= {records[name].state_in for name in present if name in records}
    return candidates.pop() if len(candidates) == 1 else None
