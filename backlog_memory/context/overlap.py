"""Who else is changing some files. An agent's file hook asks on every tool call, and mostly nobody is."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import counted, short_hash, shorten
from backlog_memory.context.bullets import bullet, indented, note_bullet
from backlog_memory.context.escape import as_code
from backlog_memory.elsewhere.branches import OtherBranch, repo_refs
from backlog_memory.elsewhere.work import TaskElsewhere, without_copies
from backlog_memory.gate.policy import Gate
from backlog_memory.history.source import read_file
from backlog_memory.notes import kinds

HEADING = "Unmerged work elsewhere on the same files"

_COMMAND = "backlog-memory's `elsewhere PATH`"
_TASKS = 3
_NOTES = 3
_FILES = 4
_TITLE_CHARS = 80
_NOTE_CHARS = 300


class OverlapLine(NamedTuple):
    ref: str
    text: str  # a masked and escaped bullet, which ends in its ref


def about(
    project: Project, paths: Collection[str], *, given: Collection[str] = (), with_branches: bool = True
) -> list[OverlapLine]:
    """Give a line for each task that is changing one of these paths, and under it a few of its notes about them."""

    def may_overlap(other: OtherBranch) -> bool:
        if not other.worktree:
            return with_branches
        return any(read_file(other.worktree.root / path) != read_file(project.top / path) for path in paths)

    refs = repo_refs(project.repo) if project.repo and paths else None
    if not refs or not (others := list(filter(may_overlap, refs.others))):
        return []
    from backlog_memory.elsewhere.survey import survey  # with the readers of tasks, which the file hook seldom needs

    found = survey(project, refs._replace(others=others), set(paths))
    return [OverlapLine(*line) for line in _lines(project, found, set(paths), given)]


def _lines(
    project: Project, found: list[TaskElsewhere], paths: set[str], given: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each line with its ref. Worktrees come first: someone is at work there now."""
    overlapping = without_copies([one for one in found if not paths.isdisjoint(one.work.paths)])
    told = set(given)
    for one in overlapping[:_TASKS]:
        shared = [path for path in one.work.paths if path in paths]
        ref = _ref(one.work.key, one.branch.name, *shared)
        notes = [note for note in one.notes_about(shared)[:_NOTES] if note.ref not in told]
        if notes or ref not in told:
            yield ref, bullet(Gate(project).outgoing(_who(one, shared)), ref)
        for note in notes:
            told.add(note.ref)
            yield note.ref, indented(note_bullet(note, most_chars=_NOTE_CHARS))
    if rest := overlapping[_TASKS:]:
        ref = _ref(*(one.branch.name for one in rest))
        if ref not in told:
            yield ref, bullet(f"{_COMMAND} lists {counted(len(rest), 'more task')}.", ref)


def _ref(*parts: str) -> str:
    """Make a ref for a line that is no note, so that it too is said only once in a session."""
    return f"elsewhere#{short_hash(' '.join(parts))}"


def _who(found: TaskElsewhere, shared: list[str]) -> str:
    branch, work = found
    task = f"{work.task_id} ({shorten(work.title, _TITLE_CHARS)})" if work.title else work.task_id
    files = ", ".join(map(as_code, shared[:_FILES]))
    if len(shared) > _FILES:
        files += f" and {len(shared) - _FILES} more"
    where = f"on the branch {as_code(branch.name)}" if branch.name else "on a detached HEAD"
    if branch.worktree:
        where = f"in another worktree, {where}"
    told = found.notes_about(shared)[:_NOTES]
    has_more = any(kinds.is_reason(note.kind) and note not in told for note, _ in work.notes)
    sentence = f"{task} has unmerged changes to {files} {where}."
    return f"{sentence} {_COMMAND} has more of its notes." if has_more else sentence
