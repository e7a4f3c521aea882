"""One file, and the notes that may be about it: those that cite it, and those of the work that changed it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

from backlog_memory.backlog.project import Project
from backlog_memory.base.lazy import regex
from backlog_memory.index import Database
from backlog_memory.notes.note import Note
from backlog_memory.recall.bearing import CITED, CITED_IN_PASSING, FOLDER, Candidate, Relevance
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.stale import Staleness
from backlog_memory.recall.trails import FileChange, FileHistory

_MAX_TASKS = 30
_MAX_COMMITS = 60
_WILDCARDS = regex(r"\[.*\]|\\.|[*?/]")


class File:
    def __init__(self, project: Project, db: Database, path: str, trails: FileHistory | None = None) -> None:
        self.project, self.db, self.path = project, db, path
        self.shelf, self.trails = DocumentStore(db), trails or FileHistory(project, db)
        self.staleness = Staleness(project, db, self.trails)
        self.bearing = Relevance(project, path)

    @cached_property
    def spellings(self) -> set[str]:
        return self.trails.spellings(self.path)

    @cached_property
    def touches(self) -> list[FileChange]:
        """Newest first. A sweep does explain a file that its task names."""
        trail = self.trails.of(self.path)
        naming = {doc.key for doc in self.mentioned_in()} if any(touch.swept for touch in trail) else set()
        return [
            touch._replace(swept=touch.commit in self.trails.ignored) if naming & set(touch.tasks.split()) else touch
            for touch in trail
        ]

    @property
    def is_committed(self) -> bool:
        return bool(self.touches) and self.trails.now(self.path) is not None

    def touches_by(self, commits: Collection[str]) -> list[FileChange]:
        """Also by commits that the trail does not have, such as a merge that settled a conflict."""
        known = {touch.commit: touch for touch in self.touches if touch.commit in commits}
        return [*known.values(), *self.trails.by_commits(self.path, set(commits) - known.keys())]

    def changes_by_commit(self) -> dict[str, int]:
        return Counter(touch.commit for touch in self._work)

    def mentioned_in(self) -> list[Doc]:
        """The tasks and memories that name it anywhere."""
        return self.shelf.with_facet("file", self.spellings)

    def is_cited_by(self, note: Note) -> bool:
        return not self.spellings.isdisjoint(note.paths)

    def is_waiting(self, doc: Doc) -> bool:
        task = self.shelf.task_of(doc)
        return bool(task and self.project.workflow.state(task.status, task.folder) == "waiting")

    def is_stale(self, candidate: Candidate) -> bool:
        """A note for a pattern or a folder is meant to outlast changes to the files there."""
        return not candidate.general and self.staleness.is_stale(candidate.note, candidate.home, self.path)

    def written(self) -> list[Candidate]:
        """The notes that their writers tied to the file: by citing it, or as trailers of a commit that changed it."""
        return [*self._citing(), *self._trailers(self.touches)]

    def picked(self) -> Iterator[Candidate]:
        """The sentences of the latest tasks that changed it."""
        work: dict[Doc, list[FileChange]] = {}
        for touch in self._work:
            if len(work) > _MAX_TASKS:
                break
            for task in self.shelf.tasks_behind(touch):
                work.setdefault(task, []).append(touch)
        for task, touches in work.items():
            yield from self._through(task, touches)

    def of_work(self, task: Doc | None, touches: list[FileChange]) -> Iterator[Candidate]:
        """All that goes with these changes, including what the task's memory decided without naming any file."""
        yield from self._trailers(touches)
        work = [touch for touch in touches if touch.is_work]
        if task and task.kind == "task" and work:
            yield from self._through(task, work)
            for memory in self.shelf.memories_of(task):
                yield from (one for one in self._through(memory, work) if one.note.kind != "note")

    def _trailers(self, touches: list[FileChange]) -> Iterator[Candidate]:
        by_commit: dict[int | None, list[FileChange]] = {}
        for touch in touches:
            if not touch.swept:
                by_commit.setdefault(touch.seq, []).append(touch)
        for doc in self.shelf.of_commits(by_commit)[:_MAX_COMMITS]:
            yield from self._through(doc, by_commit[doc.seq])

    def _citing(self) -> Iterator[Candidate]:
        """The notes that name the file, or that are tied to a folder or a pattern that holds it."""
        folders = {self.path[:at] for at, char in enumerate(self.path) if char == "/"}
        for doc in dict.fromkeys([*self._citing_docs(folders), *self.shelf.with_facet("has", ["patterns"])]):
            for note in self.shelf.notes(doc):
                is_tied = note.source in ("memory", "knowledge") and not folders.isdisjoint(note.paths)
                if self.is_cited_by(note):
                    bearing = CITED_IN_PASSING if note.source == "task" else CITED
                    yield Candidate(note, doc, bearing, self._changes_since(note.date))
                elif is_tied or self._matches(note.patterns):
                    yield Candidate(note, doc, FOLDER, general=True)

    def _citing_docs(self, folders: set[str]) -> list[Doc]:
        return self.shelf.with_facet("cited", self.spellings | folders)

    def _through(self, doc: Doc, work: list[FileChange]) -> Iterator[Candidate]:
        """The notes of a commit or a task that changed the file, unless they say that they are about others."""
        notes = self.shelf.notes(doc)
        if not notes:
            return
        later = bisect_left(self._work, -work[0].seq, key=lambda touch: -touch.seq)
        size = work[0].size if doc.seq else self.shelf.files_changed({touch.tasks for touch in work})
        share, title = len(work) / max(size, 1), self.shelf.title(doc)
        for note in notes:
            if note.source == "commit" or not any(map(self.trails.is_file_name, note.paths)):
                yield Candidate(note, doc, self.bearing.of(note, share, title), later)

    @cached_property
    def _work(self) -> list[FileChange]:
        return [touch for touch in self.touches if touch.is_work]

    def _changes_since(self, date: str) -> int:
        return sum(day > date for day in self._days) if date else 0

    @cached_property
    def _days(self) -> list[str]:
        return [touch.date for touch in self._work]

    def _matches(self, patterns: tuple[str, ...]) -> bool:
        """The library that matches them is slow to import, and a pattern's plain parts rule out most files."""
        may_match = any(all(part in self.path for part in _WILDCARDS.split(pattern)) for pattern in patterns)
        return may_match and self.project.matcher(patterns)(self.path)


class Folder(File):
    """All the files below it, taken as one."""

    @cached_property
    def touches(self) -> list[FileChange]:
        return [touch for touch in self.trails.below(self.path) if not touch.blob or self._is_in_backlog]

    @property
    def _is_in_backlog(self) -> bool:
        return self.project.inside(f"{self.path}/") is not None

    def mentioned_in(self) -> list[Doc]:
        return self.shelf.citing_below(self.path)

    def is_cited_by(self, note: Note) -> bool:
        meant = (self.trails.meant_by(cited) or cited for cited in note.paths)
        return any(f"{path}/".startswith(f"{self.path}/") for path in meant)

    def _citing_docs(self, folders: set[str]) -> list[Doc]:
        names = {touch.path.rpartition("/")[2] for touch in self.touches}
        return [*self.mentioned_in(), *self.shelf.with_facet("cited", folders), *self.shelf.with_facet("cited", names)]

    def is_stale(self, candidate: Candidate) -> bool:
        """By the files that it cites, or else if all that its commit or task changed here have changed again."""
        note, home = candidate.note, candidate.home
        if self.is_cited_by(note):
            return any(remark.stale for remark in self.staleness.remarks(note))
        own = [touch for touch in self.touches if touch.seq == home.seq or home.key in touch.tasks.split()]
        return bool(own) and all(self.staleness.is_stale(note, home, touch.path) for touch in own[:20])
