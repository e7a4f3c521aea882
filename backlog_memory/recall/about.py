"""Which notes are about some code. Every view asks here, and gets all the written ones before anything is ranked."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

from backlog_memory.backlog import record_names
from backlog_memory.base import cached_method
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import Span, decode
from backlog_memory.history import lines
from backlog_memory.history.commit_store import FileChange, LandedCommit
from backlog_memory.history.document_store import Doc
from backlog_memory.history.files import language_of
from backlog_memory.history.index import Index
from backlog_memory.notes import from_commit, kinds
from backlog_memory.notes.anchors import FileNames
from backlog_memory.notes.kinds import keywords
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import COMMIT, KNOWLEDGE, MEMORY, RECORD, Source
from backlog_memory.recall.places import LATEST, Place, Places
from backlog_memory.recall.state import ASKED, VOLUNTEERED, NoteState, NoteStates

ON_POINT = 0.1  # of all the lines that a commit or a task wrote

_RECENT_REVERT = 10  # changes to the file. After that a revert is history, which is there for whoever asks.
# Unasked, an inferred note is looked for among each file's latest changes, and further back if the files are few.
_CHANGES_A_FILE, _CHANGES_IN_ALL = 100, 1000
_WRITERS_READ = 25  # the commits whose prose is read for somebody who asks about a file
_GENERAL = Place(is_whole_file=True, is_cited=True)

Home = Doc | LandedCommit

_NEWS_FRAGMENT = regex(r"(?:^|/)(?:newsfragments|changelog\.d|changelog/unreleased)/")  # prose, under any suffix


class Target(NamedTuple):
    path: str  # a file or a folder, from the top of the repository
    spans: tuple[Span, ...] = ()  # all of it by default


class NoteInFile(NamedTuple):
    """A note, as one about a file."""

    note: Note
    path: str
    place: Place


def in_order(found: Iterable[NoteInFile]) -> list[NoteInFile]:
    """Sort notes for whoever is about to change the code: the written first, and of those what must not be done."""

    def need(one: NoteInFile) -> tuple[bool, bool, bool, bool, int]:
        note = one.note
        rank = -one.place.overlap() if note.inferred else kinds.KINDS[note.kind].rank
        return note.inferred, one.place.stale, note.is_revert, note.strength < 1 and not note.inferred, rank

    return sorted(sorted(found, key=lambda one: one.note.date, reverse=True), key=need)


class NoteFinder:
    """Finds notes for one audience: somebody who asked, or else somebody to whom they are volunteered."""

    def __init__(self, index: Index, *, is_asked: bool, with_ended: bool = False, places: Places | None = None) -> None:
        self.index, self.is_asked = index, is_asked
        self.states, self.places = NoteStates(index), places or Places(index)
        self._shown: tuple[NoteState, ...] = (*ASKED, "ended") if with_ended else ASKED if is_asked else VOLUNTEERED

    def changes(self, path: str) -> list[FileChange]:
        """List the changes to a file or to the code in a folder, newest first."""
        if not self.index.files.is_folder(path):
            return self.index.files.of(path)
        is_in_backlog = self.index.project.is_in_backlog
        return [one for one in self.index.files.below(path) if is_in_backlog(f"{path}/") or not is_in_backlog(one.path)]

    def written(self, target: Target, *, with_reverts: bool = True) -> list[NoteInFile]:
        """List every written note about a file, some of its lines or a folder, most needed first."""
        path, spans = target
        if self.index.files.is_folder(path):
            notes = [*self.index.documents.all_notes(with_inferred=False), *self._notes_in(self._noted_commits(path))]
            return in_order(self._placed([note for note in notes if not note.inferred], path))
        files = self.lineage(target, self._oldest_noted_seq)
        homes = dict.fromkeys(home for file in files for home in self._homes(file))
        written = (note for note in self._notes_in(homes) if not note.inferred)
        notes = [note for note in written if not note.is_revert or (with_reverts and self._is_recent(note, path))]
        named = [
            NoteInFile(note, path, _GENERAL) for note in self.holding(self._notes_in(self._records_named_in(path)))
        ]
        found = {one.note: one for one in (*named, *self._placed(notes, path, files))}.values()
        has_lines = bool(spans and found and self.index.tracer.trace(path, LATEST))
        return in_order(one for one in found if self._is_for_audience(one, spans if has_lines else ()))

    def inferred(self, target: Target, commits: Iterable[LandedCommit], docs: Iterable[Doc] = ()) -> list[NoteInFile]:
        """List what can be inferred about some code from these commits, their merges and tasks, and `docs`."""
        homes = dict.fromkeys([*(home for commit in commits for home in self._speaking_for(commit)), *docs])
        notes = [note for note in self._notes_in(homes) if note.inferred]
        among = None if self.index.files.is_folder(target.path) else self.lineage(target, 0) if notes else []
        return in_order(self._placed(notes, target.path, among))

    def all_inferred(self, target: Target, most_commits: int | None = _WRITERS_READ) -> list[NoteInFile]:
        """List the inferred notes of the work that wrote most of some code, and of the tasks that cite it."""
        path, spans = target
        history, work = self.index.history, [change.commit for change in self.changes(path) if change.is_work]
        trace = None if self.index.files.is_folder(path) else self.index.tracer.trace(path)
        numbers = lines.lines_in(spans) or lines.with_code(trace.keys if trace else ())
        writers = self.index.tracer.past(path, numbers).writers if trace else {}
        largest = sorted(history.commits(writers), key=lambda commit: -len(writers[commit.id]))
        commits = list(dict.fromkeys([*largest, *([] if spans and trace else work)]))[:most_commits]
        found = self.inferred(target, commits, self.citing(path))
        return [one for one in found if not (spans and trace) or one.place.overlap(spans)]

    def on_point(self, touched: Mapping[str, Collection[int]]) -> list[NoteInFile]:
        """List the inferred notes of work of which these lines, counted from 0, are a good share."""
        index, shares, sources = self.index, dict[Home, dict[str, set[int]]](), dict[str, set[str]]()
        code = [path for path in touched if touched[path] and index.files.of(path)]
        if not (code and index.project.settings.inferred_notes):
            return []
        depth = _CHANGES_A_FILE if index.deadline.is_set else max(_CHANGES_A_FILE, _CHANGES_IN_ALL // len(code))
        since = {path: index.files.of(path)[:depth][-1].seq for path in code}
        index.tracer.prepare(since, touched)
        for path in since:
            writers, _, sources[path] = index.tracer.past(path, touched[path], since[path])
            for commit in index.history.commits(writers):
                for home in self._speaking_for(commit):
                    shares.setdefault(home, {}).setdefault(path, set()).update(writers[commit.id])
        found: list[NoteInFile] = []
        for home in self._good_shares({home: sum(starmap(_weight, own.items())) for home, own in shares.items()}):
            notes = self.holding(note for note in self._notes_in([home]) if note.inferred and not note.is_background)
            path = max(shares[home], key=lambda path: len(shares[home][path]))
            spans = lines.spans_of(shares[home][path])
            placed = self._placed(notes, path, [path, *sources[path]])
            found += self._closest(
                [one for one in placed if not one.place.stale and one.place.overlap(spans)], shares[home]
            )
        return in_order(found)

    def holding(self, notes: Iterable[Note]) -> list[Note]:
        """Keep the notes whose state lets this audience see them."""
        return self.states.select(notes, self._shown)

    def citing(self, path: str) -> list[Doc]:
        """List the tasks and memories that name a file, or a file in a folder, anywhere."""
        documents = self.index.documents
        if self.index.files.is_folder(path):
            return documents.citing_below(path)
        return documents.with_facet("file", self.index.files.names(path).spellings)

    def changes_since(self, note: Note, path: str) -> int:
        """Count the changes to a file since a commit's note."""
        commit = self.index.history.commit(note.home)
        return sum(change.seq > commit.seq and change.is_work for change in self.index.files.of(path)) if commit else 0

    def _closest(self, found: list[NoteInFile], touched: Mapping[str, Collection[int]]) -> list[NoteInFile]:
        """Choose the sentences, of a commit or of a task, that share most words with some lines."""
        if not found:
            return []
        texts = {path: decode(self.index.files.content(path) or b"").split("\n") for path in touched}
        code, note = "\n".join(texts[path][at] for path in touched for at in touched[path]), found[0].note
        if note.source == COMMIT.name:
            return [found[0]._replace(note=from_commit.for_lines(note, self.index.commits.message(note.home), code))]
        words = set(keywords(code))
        shared = {one: len(words.intersection(keywords(one.note.text))) for one in found}
        return sorted((one for one in found if shared[one] or len(found) == 1), key=lambda one: -shared[one])[:1]

    def _good_shares(self, counts: Mapping[Home, float]) -> list[Home]:
        """Keep the commits and tasks for which these lines are a large enough share of all that they wrote."""
        history, is_in_backlog = self.index.history, self.index.project.is_in_backlog
        works = {
            home: history.work_of(home) if isinstance(home, LandedCommit) else history.commits_of(home.key)
            for home in counts
            if isinstance(home, Doc) or home.has_prose
        }
        # Each file has a line or so, which spares reading most commits.
        likely = {
            home: work for home, work in works.items() if sum(one.size for one in work) * ON_POINT <= counts[home]
        }
        summaries = self.index.tracer.summaries({one.id for work in likely.values() for one in work})
        added = {
            one: sum(n for path, n in own.added.items() if not is_in_backlog(path)) for one, own in summaries.items()
        }
        return [
            home
            for home, work in likely.items()
            if counts[home] >= ON_POINT * sum(added.get(one.id, math.inf) for one in work)
        ]

    def _placed(self, notes: Iterable[Note], path: str, among: Collection[str] | None = None) -> Iterator[NoteInFile]:
        """Yield those of some notes that are about a file, or with no `among` about anything in a folder."""
        holding, names = self.holding(notes), self.index.files.names(path)
        if among is None:
            self.places.prepare(holding)
        for note in holding:
            places = self.places.of(note, among)
            if among is None:
                inside = [one for at, one in places.items() if not path or f"{at}/".startswith(f"{path}/")]
                places = {path: Place((), all(one.stale for one in inside), True)} if inside else {}
            if path in places:
                yield NoteInFile(note, path, places[path])
            elif isinstance(self.index.home_of(note), Doc) and (
                note.reach(names) == "many" or (among is None and self._reaches_into(note, path))
            ):
                yield NoteInFile(note, path, _GENERAL)

    def _reaches_into(self, note: Note, folder: str) -> bool:
        """Tell whether a written note's pattern, or a path that has been renamed, covers a file in a folder."""
        if note.inferred or not note.anchors:
            return False
        files = self.index.files
        patterns = [line.strip("/") for anchor in note.anchors if anchor.is_pattern for line in anchor.path.split("\n")]
        gone = (name for name in (*note.paths, *patterns) if not files.exists(name))
        renamed = (files.last_name(one.path) for name in gone for one in (files.below(name) or files.of(name))[:1])
        inside = [self.index.files.names(path) for path in renamed if path.startswith(f"{folder}/") or not folder]
        inside += self._files_in(folder) if patterns else []
        return "many" in map(note.reach, inside)

    @cached_method
    def _files_in(self, folder: str) -> list[FileNames]:
        paths = filter(self.index.files.exists, {one.path for one in self.changes(folder)})
        return [FileNames(path, (), self.index.project.root_prefix) for path in paths]

    def _is_recent(self, revert: Note, path: str) -> bool:
        """Tell whether a revert is recent enough for this audience."""
        return self.is_asked or self.changes_since(revert, path) <= _RECENT_REVERT

    def _is_for_audience(self, found: NoteInFile, spans: Collection[Span]) -> bool:
        """Tell whether this audience may see a written note, and whether it touches these lines."""
        note, _, place = found
        if not self.is_asked and note.task_id and not place.is_cited and note.kind in ("lesson", "question"):
            return False  # it is about its task
        is_about_any_line = place.is_whole_file and (place.is_cited or note.kind == "rejected")
        return not spans or is_about_any_line or bool(place.overlap(spans))

    def _notes_in(self, homes: Iterable[Home]) -> Iterator[Note]:
        return (note for home in homes for note in self.index.notes_in(home))

    def _speaking_for(self, commit: LandedCommit) -> list[Home]:
        """List whatever may give a commit's reasons: the commit, the merges that landed it, and its tasks."""
        return [*self.index.history.with_merges(commit), *self.index.tasks_behind(commit)]

    @cached_property
    def _noted(self) -> list[tuple[str, str, bool]]:
        return self.index.documents.with_written_notes()

    def _has(self, *sources: Source) -> bool:
        return any(source.name == name for name, _, _ in self._noted for source in sources)

    @cached_property
    def _oldest_noted_seq(self) -> int | None:
        """The `seq` of the oldest commit with lines that a written note is tied to, or None if there is none."""
        index = self.index
        keys = [*(key for _, key, _ in self._noted if key), *index.documents.facet_values("task")]
        citing = {source for source, _, cites_lines in self._noted if cites_lines}
        folders = [index.project.display("memory/")] if citing else []
        first = index.commits.first_noted(index.history.numbers_of(keys), folders, with_records=self._has(RECORD))
        return 0 if RECORD.name in citing or (citing and first is None) else first

    @cached_method
    def lineage(self, target: Target, since: int | None) -> list[str]:
        """List a file, and the others that some of these lines were moved from since a commit."""
        path, spans = target
        if since is None or not (trace := self.index.tracer.trace(path, since)):
            return [path]
        numbers = lines.lines_in(spans) or lines.with_code(trace.keys)
        return [path, *sorted(self.index.tracer.past(path, numbers, since).files - {path})]

    def _homes(self, path: str) -> Iterator[Home]:
        """Yield each document and commit that may hold a written note about a file."""
        index, documents, names = self.index, self.index.documents, self.index.files.names(path)
        yield from (doc for doc in documents.with_facet("cited", {*names.spellings, *names.folders}) if not doc.is_task)
        yield from documents.with_facet("has", ["patterns"])
        yield from index.commits.with_facet("cited", names.spellings)
        commits = [change.commit for change in index.files.of(path)]
        index.history.commits({commit.merge for commit in commits if commit.merge})  # in one query
        yield from (one for commit in commits for one in index.history.with_merges(commit) if one.has_notes)
        if self._has(MEMORY, KNOWLEDGE):
            keys = {key for commit in commits for key in index.history.tasks_of(commit)}
            yield from (*documents.memories_among(keys), *documents.with_facet("task", keys))
        if self._has(RECORD):
            own = set(commits)
            yield from self._nearest({name for name, one in index.commits.with_values("record") if one in own}, path)

    def _noted_commits(self, folder: str) -> list[LandedCommit]:
        """List the commits that may hold a written note about a folder. Where its files are fewer, go by those."""
        index, noted = self.index, list(self.index.commits.with_messages(with_prose=False))
        paths = {change.path for change in self.changes(folder)}
        if len(paths) >= len(noted) or index.tracer.has_uncommitted_moves():
            return noted
        files = {file for path in paths for file in self.lineage(Target(path), self._oldest_noted_seq)}
        own = {change.commit for file in files for change in index.files.of(file)}
        likely = {one for commit in own for one in index.history.with_merges(commit)}
        likely.update(commit for _, commit in index.commits.with_values("cited"))
        return [commit for commit in noted if commit in likely]

    def _records_named_in(self, path: str) -> Iterable[Doc]:
        if not self._has(RECORD):
            return []
        text = decode(self.index.files.content(path) or b"")
        return self._nearest(record_names.mentioned(text), path, text)

    def _nearest(self, names: Collection[str], path: str, text: str = "") -> Iterator[Doc]:
        """Yield the record that each name means in a file. Each package of a repository may count its own from 1."""
        display, folders = self.index.project.display, self.index.files.names(path).folders

        def distance(record: Doc) -> tuple[bool, int, int]:
            whole = display(record.path)
            return whole not in text, -len(FileNames(whole, ()).folders & folders), len(record.folder)

        for name in sorted(names):
            found = sorted(self.index.documents.with_facet("record", [name]), key=distance)
            is_clear = len(found) == 1 or (len(found) > 1 and distance(found[0]) < distance(found[1]))
            yield from found[:1] if is_clear and display(found[0].path) != path else ()


def _weight(path: str, numbers: Collection[int]) -> float:
    """Count some lines. Prose is mostly changed in passing, so there it takes half of a commit and not a tenth."""
    return len(numbers) / (5 if language_of(path) == "md" or _NEWS_FRAGMENT.search(path) else 1)
