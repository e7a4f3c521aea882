"""The tasks, commits and knowledge that have to do with a file, ranked by how much of it each explains."""

from collections.abc import Iterable, Mapping

from backlog_memory.history.commits import FileChange, LandedCommit
from backlog_memory.history.file_lines import Written
from backlog_memory.index.documents import Doc
from backlog_memory.notes.sources import SOURCES
from backlog_memory.recall.code_notes import CodeNote
from backlog_memory.recall.file import File

# Surviving lines say what a file is, and recent work what it is about to become. Neither alone finds both.
WEIGHTS = {"lines": 1.0, "recency": 0.9, "cited": 0.1, "notes": 0.7}
_MAX_CHANGES = 200  # older work counts only if lines of it are left
_COMMIT_WITH_PROSE = 0.6  # beside a task, which says more
_BARE_COMMIT = 0.5  # with no task and no note, it has only its subject to give


class Contributor:
    def __init__(self, doc: Doc | None) -> None:
        self.doc = doc  # a task, knowledge, or a memory without its task; None for a commit without a task
        self.changes: list[FileChange] = []  # newest first
        self.notes: list[CodeNote] = []
        self.lines = self.share = 0.0
        self.is_citing = False
        self.wrote: list[int] = []  # of the lines that were asked about
        self.score = 0.0

    @property
    def is_bare(self) -> bool:
        return not self.doc and not self.notes

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(change.commit.short for change in self.changes))


class Contributors:
    def __init__(self, file: File) -> None:
        self._file, self._index = file, file.index
        self._found: dict[Doc | str, Contributor] = {}
        for change in file.work[:_MAX_CHANGES]:
            for contributor in self._behind(change.commit):
                contributor.changes.append(change)
        for doc in file.mentioned_in():  # a task that is waiting has only plans for the file
            if doc.is_task and self._index.documents.state_of(doc) != "waiting":
                self._contributor(doc).is_citing = True

    def add_lines(self, by_commit: Mapping[str, int], *, exact: bool) -> None:
        """Credit each commit's lines. Shares are given only if the counts are exact."""
        total = sum(by_commit.values())
        for change in self._file.changes_by(by_commit):
            writers = self._behind(change.commit) if not change.is_bulk or self._is_created_by_task(change) else []
            for writer in writers:
                writer.lines += by_commit[change.commit.id] / len(writers)
                writer.share = writer.lines / total if exact else 0
                writer.changes = writer.changes or [change]

    def add_writers(self, written: Written) -> None:
        """Mark whoever wrote the lines that were asked about, even in a bulk commit."""
        for change in sorted(self._file.changes_by(written), key=lambda change: len(written[change.commit.id])):
            for writer in self._behind(change.commit):
                writer.wrote += written[change.commit.id]
                writer.changes = [change, *(other for other in writer.changes if other.commit != change.commit)]

    def add_notes(self, notes: Iterable[CodeNote]) -> None:
        for one in notes:
            home = self._index.home_of(one.note)
            if isinstance(home, Doc):
                self._contributor(self._index.documents.task_of(home) or home).notes.append(one)
            elif home:
                holder = self._behind(home)[0]
                holder.changes = holder.changes or self._file.changes_by([home.id])
                holder.notes.append(one)

    def ranked(self) -> list[Contributor]:
        """Score and sort them.

        The line's writer leads, and work that gives a reason precedes a commit that gives none.
        """
        found = list(self._found.values())
        most_lines, recency = max((one.lines for one in found), default=0) or 1, _recency(found)
        for one in found:
            signals = {
                "lines": one.lines / most_lines,
                "recency": recency.get(one, 0),
                "cited": 1 if one.is_citing else 0,
                "notes": max((note.weight * SOURCES[note.note.source].evidence for note in one.notes), default=0),
            }
            one.score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
            if one.notes and not one.doc and all(note.note.inferred or note.note.is_revert for note in one.notes):
                one.score *= _COMMIT_WITH_PROSE
        best_bare = max((one.score for one in found if one.is_bare), default=0) or 1
        weakest_reason = min((one.score for one in found if one.notes), default=best_bare)
        for one in found:
            one.score *= _BARE_COMMIT * min(weakest_reason / best_bare, 1) if one.is_bare else 1
            one.score += sum(WEIGHTS.values()) * len(one.wrote)
        return sorted(found, key=lambda one: -one.score)

    def _is_created_by_task(self, change: FileChange) -> bool:
        """Tell whether a task's commit added the file.

        However large a task's commit, it wrote the files that it added.
        """
        is_new = change.status == "added" and change.commit.id not in self._index.history.ignored
        return is_new and bool(self._index.tasks_behind(change.commit))

    def _behind(self, commit: LandedCommit) -> list[Contributor]:
        return [self._contributor(task) for task in self._index.tasks_behind(commit)] or [self._contributor(commit.id)]

    def _contributor(self, what: Doc | str) -> Contributor:
        if what not in self._found:
            self._found[what] = Contributor(what if isinstance(what, Doc) else None)
        return self._found[what]


def _recency(contributors: list[Contributor]) -> dict[Contributor, float]:
    """Score by how many pieces of work came later. Days would not mean the same at every team's pace."""
    worked = [one for one in contributors if one.changes]
    has_tasks = any(one.doc for one in worked)
    scores, rank = {}, 1
    for one in sorted(worked, key=lambda one: -max(change.seq for change in one.changes)):
        scores[one] = rank**-0.5
        if not (one.is_bare and has_tasks):  # a stray fix does not make the task before it any older
            rank += 1
    return scores
