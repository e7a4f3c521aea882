"""The tasks, commits and knowledge that have to do with a file, and how much of it each explains."""

from collections.abc import Iterable, Mapping

from backlog_memory.notes.note import short_commit
from backlog_memory.recall.bearing import Candidate
from backlog_memory.recall.file import File
from backlog_memory.recall.shelf import Doc
from backlog_memory.recall.trails import FileChange

# Surviving lines say what a file is, and recent work what it is about to become. Neither alone finds both.
_WEIGHTS = {"lines": 1.0, "recency": 0.9, "cited": 0.1, "notes": 0.7}
# A trailer comes with work that counts already, and nobody wrote a task's sentence as a note.
_BY_SOURCE = {"memory": 1.0, "knowledge": 1.0, "commit": 0.3, "task": 0.1}
_BARE_COMMIT = 0.5  # with no task and no note, it has only its subject to give


class Contributor:
    def __init__(self, doc: Doc | None) -> None:
        self.doc = doc  # a task, knowledge, or a memory without its task; None for a commit without a task
        self.touches: list[FileChange] = []  # newest first
        self.candidates: list[Candidate] = []
        self.lines = self.share = 0.0
        self.is_citing = False
        self.wrote_line = False
        self.score = 0.0

    @property
    def is_bare(self) -> bool:
        return not self.doc and not self.candidates

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(short_commit(touch.commit) for touch in self.touches))


class Contributors:
    def __init__(self, file: File) -> None:
        self.file, self.shelf = file, file.shelf
        self._found: dict[Doc | str, Contributor] = {}

    def add_work(self, touches: Iterable[FileChange]) -> None:
        for touch in touches:
            for origin in self.of_commit(touch):
                origin.touches.append(touch)

    def add_lines(self, by_commit: Mapping[str, int], *, exact: bool) -> None:
        """Shares are given only if the counts are exact."""
        total = sum(by_commit.values())
        for touch in self.file.touches_by(by_commit):
            writers = self.of_commit(touch) if not touch.swept or self._created(touch) else []
            for origin in writers:
                origin.lines += by_commit[touch.commit] / len(writers)
                origin.share = origin.lines / total if exact else 0
                origin.touches = origin.touches or [touch]

    def add_line(self, commit: str) -> None:
        """Even a sweep is named, if nothing earlier had the line."""
        for touch in self.file.touches_by([commit]):
            for origin in self.of_commit(touch):
                origin.wrote_line = True
                origin.touches = [touch, *(other for other in origin.touches if other.commit != commit)]

    def add_citations(self) -> None:
        """A task that is waiting has only plans for the file."""
        for doc in self.file.mentioned_in():
            if doc.kind == "task" and not self.file.is_waiting(doc):
                self._origin(doc).is_citing = True

    def add_notes(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            self._holder_of(candidate.home).candidates.append(candidate)

    def of_commit(self, touch: FileChange) -> list[Contributor]:
        return [self._origin(task) for task in self.shelf.tasks_behind(touch)] or [self._origin(touch.commit)]

    def ranked(self) -> list[Contributor]:
        found = list(self._found.values())
        most_lines = max((origin.lines for origin in found), default=0) or 1
        recency = _recency(found)
        for origin in found:
            signals = {
                "lines": origin.lines / most_lines,
                "recency": recency.get(origin, 0),
                "cited": 1 if origin.is_citing else 0,
                "notes": max(map(_evidence, origin.candidates), default=0),
            }
            origin.score = sum(_WEIGHTS[name] * signal for name, signal in signals.items())
            if origin.is_bare:
                origin.score *= _BARE_COMMIT
            if origin.wrote_line:
                origin.score += sum(_WEIGHTS.values())
        return sorted(found, key=lambda origin: -origin.score)

    def _created(self, touch: FileChange) -> bool:
        """However large a task's commit, it wrote the files that it added. Its reasons stay with those it names."""
        is_new = touch.status == "added" and touch.commit not in self.file.trails.ignored
        return is_new and bool(self.shelf.tasks_behind(touch))

    def _holder_of(self, home: Doc) -> Contributor:
        if home.kind != "commit":
            return self._origin(self.shelf.task_of(home) or home)
        (touch,) = self.file.touches_by([home.name])
        holder = self.of_commit(touch)[0]
        holder.touches = holder.touches or [touch]
        return holder

    def _origin(self, what: Doc | str) -> Contributor:
        if what not in self._found:
            self._found[what] = Contributor(what if isinstance(what, Doc) else None)
        return self._found[what]


def _recency(origins: list[Contributor]) -> dict[Contributor, float]:
    """It counts pieces of work, not days, so that it means the same at any team's pace."""
    worked = [origin for origin in origins if origin.touches]
    has_tasks = any(origin.doc for origin in worked)
    scores, rank = {}, 1
    for origin in sorted(worked, key=lambda origin: -max(touch.seq for touch in origin.touches)):
        scores[origin] = rank**-0.5
        if not (origin.is_bare and has_tasks):  # a stray fix does not make the task before it any older
            rank += 1
    return scores


def _evidence(candidate: Candidate) -> float:
    return candidate.weight * _BY_SOURCE[candidate.note.source]
