"""The tasks, commits and knowledge that have to do with a file, ranked by how much of it each explains."""

from collections.abc import Iterable, Mapping, Sequence

from backlog_memory.backlog import ids
from backlog_memory.history.commits import BULK_FILES, FileChange, LandedCommit
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes.kinds import KINDS
from backlog_memory.notes.sources import SOURCES
from backlog_memory.recall.about import Found

# Surviving lines say what a file is, and recent work what it is about to become. Neither alone finds both.
WEIGHTS = {"lines": 1.0, "recency": 0.9, "cited": 0.1, "notes": 0.7}
_MAX_CHANGES = 200  # older work counts only if lines of it are left
_COMMIT_WITH_PROSE = 0.6  # beside a task, which says more
_BARE_COMMIT = 0.5  # with no task and no note, it has only its subject to give


class Contributor:
    def __init__(self, doc: Doc | None) -> None:
        self.doc = doc  # a task, knowledge, or a memory without its task; None for a commit without a task
        self.commits: list[LandedCommit] = []  # newest first
        self.notes: list[Found] = []
        self.lines = self.share = self.score = 0.0
        self.is_citing = False
        self.wrote: set[int] = set()  # of the lines that were asked about, from 0

    @property
    def is_bare(self) -> bool:
        return not self.doc and not self.notes

    @property
    def has_written_notes(self) -> bool:
        return any(not (one.note.inferred or one.note.is_revert) for one in self.notes)


class Contributors:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._found: dict[Doc | str, Contributor] = {}

    def add_commit(self, commit: LandedCommit) -> list[Contributor]:
        """Credit a commit to its tasks, or else to itself."""
        behind = [self._contributor(task) for task in self._index.tasks_behind(commit)] or [
            self._contributor(commit.id)
        ]
        for one in behind:
            one.commits += [] if commit in one.commits else [commit]
        return behind

    def add_work(self, changes: Sequence[FileChange], counts: Mapping[str, int], citing: Iterable[Doc]) -> None:
        """Credit the latest changes, each commit's count of lines, and the tasks that name the file."""
        for change in [change for change in changes if change.is_work][:_MAX_CHANGES]:
            self.add_commit(change.commit)
        for doc in citing:  # a task that is waiting has only plans for the file
            if doc.is_task and self._index.documents.state_of(doc) != "waiting":
                self._contributor(doc).is_citing = True
        by_commit, total = {change.commit.id: change for change in changes}, sum(counts.values())
        for commit in self._index.history.commits(counts):
            own = by_commit.get(commit.id)
            is_bulk = own.is_bulk and not self._is_created_by_task(own) if own else commit.size > BULK_FILES
            for writer in (writers := [] if is_bulk else self.add_commit(commit)):
                writer.lines += counts[commit.id] / len(writers)
                writer.share = writer.lines / total

    def add_notes(self, notes: Iterable[Found]) -> None:
        for one in notes:
            home, documents = self._index.home_of(one.note), self._index.documents
            if isinstance(home, Doc):
                promoted_from = documents.tasks(ids.key_of(one.note.task_id)) if one.note.task_id else []
                self._contributor(documents.task_of(home) or next(iter(promoted_from), home)).notes.append(one)
            elif home:
                holders = (holder for holder in self._found.values() if self._landed_by(home, holder))
                (next(holders, None) or self.add_commit(home)[0]).notes.append(one)

    def in_turn(self) -> list[Contributor]:
        """List them as they were added, each with a lower score than the one before."""
        for at, one in enumerate(self._found.values(), 1):
            one.score = 1 / at
        return list(self._found.values())

    def ranked(self) -> list[Contributor]:
        """Score and sort them. Work that gives a reason precedes a commit that gives none."""
        found = list(self._found.values())
        most_lines, recency = max((one.lines for one in found), default=0) or 1, _recency(found)
        for one in found:
            signals = {
                "lines": one.lines / most_lines,
                "recency": recency.get(one, 0),
                "cited": 1 if one.is_citing else 0,
                "notes": max(map(_evidence, one.notes), default=0),
            }
            one.score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
            if one.notes and not one.doc and not one.has_written_notes:
                one.score *= _COMMIT_WITH_PROSE
        best_bare = max((one.score for one in found if one.is_bare), default=0) or 1
        weakest_reason = min((one.score for one in found if one.notes), default=best_bare)
        for one in found:
            one.score *= _BARE_COMMIT * min(weakest_reason / best_bare, 1) if one.is_bare else 1
        return sorted(found, key=lambda one: -one.score)

    def _landed_by(self, merge: LandedCommit, holder: Contributor) -> bool:
        """Tell whether a merge brought just this work, and so speaks for it."""
        return bool(merge.brought) and set(self._index.history.work_of(merge)) <= {merge, *holder.commits}

    def _is_created_by_task(self, change: FileChange) -> bool:
        """Tell whether a task's commit added the file. However large that commit is, it wrote the file."""
        is_new = change.status == "added" and change.commit.id not in self._index.history.ignored
        return is_new and bool(self._index.tasks_behind(change.commit))

    def _contributor(self, what: Doc | str) -> Contributor:
        if what not in self._found:
            self._found[what] = Contributor(what if isinstance(what, Doc) else None)
        return self._found[what]


def _evidence(found: Found) -> float:
    """Tell how much a note says for its work. One that cites the code says more than one that only came with it."""
    note, _, place = found
    return KINDS[note.kind].weight * note.strength * SOURCES[note.source].evidence / (1 if place.is_cited else 2)


def _recency(contributors: list[Contributor]) -> dict[Contributor, float]:
    """Score by how many pieces of work came later. Days would not mean the same at every team's pace."""
    worked = [one for one in contributors if one.commits]
    has_tasks = any(one.doc for one in worked)
    scores, rank = {}, 1
    for one in sorted(worked, key=lambda one: -max(one.commits).seq):
        scores[one] = rank**-0.5
        if not (one.is_bare and has_tasks):  # a stray fix does not make the task before it any older
            rank += 1
    return scores
