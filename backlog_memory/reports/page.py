"""The page of all notes: its data, which has passed the gate, and the one HTML file that holds it."""

import hashlib
import os
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.base import cached_method, clock, console, grouped
from backlog_memory.base.text import Span, readable
from backlog_memory.git.repo import short_commit
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.commits import BULK_FILES
from backlog_memory.history.index import Index
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.notes import kinds
from backlog_memory.notes.note import Note, canonical
from backlog_memory.notes.sources import COMMIT, MEMORY, RECORD
from backlog_memory.recall.about import NoteInFile, Target, in_order
from backlog_memory.recall.catalogue import CODE_LINES, Catalogue, NoteFilter, PlacedNote, Row

# The newest inferred notes that are listed, and those whose code is looked for, which takes most of the time.
# Written notes are all listed and placed.
MAX_INFERRED, MAX_PLACED = 2_000, 500
RECENT_COMMITS = 1_000  # over which a file's changes are counted
_MAX_BUSY_FILES = 300
_QUOTED_FILES = 3  # of an inferred note

OPENING = "<!doctype html>\n<!-- Written by backlog-memory browse -->\n"  # by which an earlier page is known

_HERE = Path(__file__).parent
# Joined in this order. The scripts share one scope, and the last one starts the page.
_STYLES = ("theme", "layout", "note", "chart", "tables")
_SCRIPTS = (
    *("dom", "model", "words", "retire", "note", "chart", "tables"),
    *("overview", "search", "note_page", "tasks", "files", "file_page"),
    *("router", "keys", "start"),
)


def collect(index: Index) -> dict[str, Any]:
    return _PageData(index).data()


class _PageData:
    def __init__(self, index: Index) -> None:
        self.index, self.project, self.catalogue = index, index.project, Catalogue(index, with_ended=True)
        self.finder, self.mask = self.catalogue.finder, self.catalogue.masker.text

    def data(self) -> dict[str, Any]:
        written, inferred = list(self.catalogue.notes(NoteFilter(with_inferred=False))), self._inferred()
        placed, unplaced = [*written, *inferred[:MAX_PLACED]], inferred[MAX_PLACED:MAX_INFERRED]
        self.finder.places.prepare(placed)
        listed = {note: self.catalogue.placed(note) for note in console.progress(placed, "Finding each note's code")}
        about = self._notes_by_file(listed)
        notes = sorted([*listed, *unplaced], key=self._precedence, reverse=True)
        rows = {note: self._row(note, listed.get(note)) for note in console.progress(notes, "Masking secrets")}
        numbers = {note: at for at, note in enumerate(notes)}
        quoted = _quoted_ranges(listed.values())
        files = [
            self._file(path, quoted.get(path, set())) | {"notes": [numbers[one.note] for one in about[path]]}
            for path in console.progress(list(about), "Quoting the code")
        ]
        return {
            "project": self.mask(self.project.name or self.project.top.name),
            "commit": short_commit(self.index.history.head),
            "written": clock.today(),
            "has_backlog": self.project.has_backlog,
            "listed_cut": {"count": MAX_INFERRED, "since": inferred[-2].date} if inferred[MAX_INFERRED:] else None,
            "placed_cut": {"count": MAX_PLACED, "since": placed[-1].date} if inferred[MAX_PLACED:] else None,
            "quoted_lines": CODE_LINES,
            "recent_commits": RECENT_COMMITS,
            "bulk_files": BULK_FILES,
            "notes": list(rows.values()),
            "tasks": list(map(self._task, sorted({row["task_id"] for row in rows.values()} - {None}, key=ids.order))),
            "files": files,
            "merged_decisions": [[numbers[note] for note in group] for group in self._merged_decisions(written)],
        }

    def _inferred(self) -> list[Note]:
        """List the newest inferred notes, with one too many if there are more."""
        coming, found = (note for note in self.catalogue.notes(NoteFilter()) if note.inferred), list[Note]()
        for _ in console.progress(range(MAX_INFERRED // 100 + 1), "Reading the reasons"):
            found += islice(coming, 100)
        return found[: MAX_INFERRED + 1]

    def _notes_by_file(self, listed: dict[Note, PlacedNote]) -> dict[str, list[NoteInFile]]:
        """Map each path that may need a page to its notes, most needed first. `listed` gains what is found here."""
        every = (NoteInFile(note, *place) for note, places, _ in listed.values() for place in places.items())
        placed = grouped((one.path, one) for one in every)
        about, busy = {}, self._busy_files()
        for path in console.progress(sorted({*placed, *busy, *self._reachable(listed)}), "Finding each file's notes"):
            found = {one.note: one for one in placed.get(path, ())}
            for one in () if self.index.files.is_folder(path) else self.finder.written(Target(path)):
                found[one.note] = one
                if one.note not in listed:
                    listed[one.note] = self.catalogue.placed(one.note)
            if found or path in busy:
                about[path] = in_order(found.values())
        return about

    def _reachable(self, notes: Iterable[Note]) -> list[str]:
        """List every tracked file if a note may reach any of them, by a folder, a pattern or the name of its record."""
        of_files = (note for note in notes if not note.inferred and note.source != COMMIT.name)
        may_reach = (note.source == RECORD.name or note.anchors for note in of_files)
        tracked = self.project.repo.fields("ls-files", "-z") if self.project.repo and any(may_reach) else []
        return [path for path in map(readable, tracked) if not self.project.is_in_backlog(path)]

    def _busy_files(self) -> set[str]:
        changes = Counter[str]()
        for path, count in self.index.commits.busiest(RECENT_COMMITS).items():
            if not self.project.is_in_backlog(path):
                changes[self.index.files.last_name(path)] += count
        busiest = sorted(changes, key=lambda path: (-changes[path], path))
        return set(islice((path for path in busiest if os.path.isfile(self.project.top / path)), _MAX_BUSY_FILES))

    def _file(self, path: str, quoted: set[Span]) -> Row:
        history, changes = self.index.history, self.index.files.of(path)
        head, excerpts = history.commit(history.head), self.catalogue.excerpts(path, sorted(quoted))
        return {
            "path": self.mask(path),
            "exists": os.path.lexists(self.project.top / path),
            "commits": len({change.seq for change in changes}),
            "changes": sum(one.is_work and one.seq > head.seq - RECENT_COMMITS for one in changes) if head else 0,
            "code": {number: line for one in excerpts for number, line in enumerate(one["lines"], one["first"])},
        }

    def _row(self, note: Note, listed: PlacedNote | None) -> Row:
        row, home = self.catalogue.row(listed or PlacedNote(note, {}, stale=False)), self.index.home_of(note)
        commit, entry = home if isinstance(home, LandedCommit) else None, self._entry(note)
        # Every trailer of a block has its `Supersedes`. Which of them replaced a note, that note's ending tells.
        names = () if note.source == COMMIT.name else note.supersedes
        url = (
            self.index.history.pull_request([commit])
            if commit
            else row["task_id"] and self._url_of_task(row["task_id"])
        )
        return {key: value for key, value in row.items() if key not in ("stale", "path", "lines", "supersedes")} | {
            "kind": "reason" if note.inferred and not kinds.label(note.kind, inferred=True) else note.kind,
            "state": row["state"] if listed or row["ended"] else "unchecked",
            "subject": self._subject(commit) if commit and not (note.inferred or note.is_revert) else "",
            "url": url and self.mask(url),
            "worked": bool(entry and entry.text.startswith("### Approach:") and not entry.rejected),
            "replaced": [self.catalogue.masker.note(old).ref for name in names for old in self.index.notes_named(name)],
        }

    def _subject(self, commit: LandedCommit) -> str:
        return self.mask(self.catalogue.masker.within(self.index.commits.message(commit.id))(commit.subject))

    @cached_method
    def _url_of_task(self, key: str) -> str | None:
        """Return the pull request of a task's latest work. An id that was reused has none that is surely its own."""
        history = self.index.history
        return None if self.index.documents.tasks(key)[1:] else history.pull_request(history.commits_of(key)[::-1])

    def _precedence(self, note: Note) -> tuple[bool, str, float, int]:
        """Give the key by which written notes, and then newer ones, are greater."""
        home, entry = self.index.home_of(note), self._entry(note)
        if isinstance(home, LandedCommit):
            return not note.inferred, note.date, home.time // 60 * 60, home.seq
        return not note.inferred, note.date, (entry and clock.parse(entry.time)) or 0, note.passage

    def _entry(self, note: Note) -> Entry | None:
        """Return the memory's entry that a note is, or was made of."""
        is_of_memory = note.task_id and not note.inferred
        return self._entries_of(ids.key_of(note.task_id)).get(canonical(note.ref)) if is_of_memory else None

    @cached_method
    def _entries_of(self, key: str) -> dict[str, Entry]:
        texts = (self.project.read_or_skip(memory.path) or "" for memory in self.index.documents.memories(key))
        return {f"{key}#{entry.hash}": entry for text in texts for entry in entries_of(text)}

    def _task(self, key: str) -> Row:
        doc = next(iter(self.index.documents.tasks(key) or self.index.documents.memories(key)), None)
        about = (doc.name, doc.title, doc.status, self.project.display(doc.path)) if doc else (key, "", "", "")
        return {"id": key} | dict(zip(("name", "title", "status", "path"), map(self.mask, about), strict=True))

    def _merged_decisions(self, notes: Iterable[Note]) -> list[list[Note]]:
        """Group each memory's decisions that were made on two branches. Nobody may have seen that they disagree."""
        decisions = (note for note in notes if note.source == MEMORY.name and note.kind == "decision")
        by_memory = grouped((note.home, note) for note in decisions if not self.finder.states.ending(note))
        return [apart for own in by_memory.values() if own[1:] and (apart := self.catalogue.written_apart(own))]


def _quoted_ranges(listed: Iterable[PlacedNote]) -> dict[str, set[Span]]:
    """Choose each note's longest range in each file. Of an inferred note, only the files with most of its lines."""
    ranges: dict[str, set[Span]] = {}
    for note, places, _ in listed:
        paths = sorted((path for path in places if places[path].lines), key=lambda path: -places[path].overlap())
        for path in paths[: _QUOTED_FILES if note.inferred else None]:
            ranges.setdefault(path, set()).add(max(places[path].lines, key=lambda span: span[1] - span[0]))
    return ranges


def render(data: dict[str, Any]) -> str:
    """Build the page from what `collect` gives."""
    from jinja2 import Environment, StrictUndefined

    style = "\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    template = jinja.from_string(_read("page.html"))
    return OPENING + template.render(data=data, style=style, script=script, policy=_policy(style, script))


def _policy(style: str, script: str) -> str:
    """Allow our own style and script and nothing else. The browser also refuses to make HTML of any string."""
    return (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _hash(source: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _read(name: str) -> str:
    return (_HERE / name).read_text("utf-8")
