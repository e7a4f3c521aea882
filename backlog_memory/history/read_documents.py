"""Keeping the store of documents in step with the backlog's files."""

from binascii import crc32
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext

from backlog_memory.backlog import ids, record_names
from backlog_memory.backlog.tasks import FOLDERS
from backlog_memory.base import console
from backlog_memory.base.clock import Deadline
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.files import FileVersion, file_versions, is_settled, version_of
from backlog_memory.base.text import encode, readable, short_hash
from backlog_memory.history.database import pack, pack_notes, unpack
from backlog_memory.history.document_store import DocumentStore
from backlog_memory.memory import knowledge, layout
from backlog_memory.notes import kinds
from backlog_memory.notes.note import Contents, Note, links_from
from backlog_memory.notes.sources import DOCS_FOLDER, KNOWLEDGE, RECORD, Source, source_of

FileStamp = int | str  # a hash of a file's times and size, or of its content while those are too fresh to be trusted

_UNSETTLED = "unsettled"
_BATCH = 500
_SECONDS_A_FILE = 0.005
_WORTH_TAKING_TURNS = 200  # changed files
_MAX_CHECKED_BY_A_HOOK = 500  # in a larger folder it notices a new or replaced file, and not an edit in place
_FIRST = (layout.ACTIVE, layout.KNOWLEDGE, *layout.RETIREMENTS)  # the handover needs these, however long they take


def refresh(store: DocumentStore, record_folders: Iterable[str], deadline: Deadline) -> None:
    """Read the files that have changed.

    `record_folders` are those in which decision records have been committed, from the top of the repository.
    """
    project = store.project
    named = (
        project.root_prefix + folder for folder in (*record_names.USUAL_FOLDERS, *project.settings.decision_folders)
    )
    outside = {f"/{folder}" for folder in (*record_folders, *named) if project.inside(f"{folder}/") is None}
    _DocumentReader(store, {*outside, layout.RETIRED_WITHOUT_BACKLOG}, deadline).run()


def replace(store: DocumentStore, texts: Mapping[str, str | None]) -> None:
    """Go on in a copy of the store in which some files have other texts. None is a file that is not there."""
    store.db.go_on_in_memory()
    reader = _DocumentReader(store, set(), Deadline())
    with store.db.writing():
        for path, text in texts.items():
            known = store.at(path)
            reader.remove(path)
            if text is not None and (source := source_of(path)):
                reader.read(source, path, text, known.name if known else "")
    store.forget()


class _DocumentReader:
    def __init__(self, store: DocumentStore, outside: set[str], deadline: Deadline) -> None:
        self.project, self.db, self.outside, self.deadline = store.project, store.db, outside, deadline
        self.known = {folder: tuple(rest) for folder, *rest in self.db.rows("SELECT * FROM folders")}
        self.has_new_knowledge = False

    def run(self) -> None:
        inside = {*FOLDERS, *_FIRST, layout.ARCHIVE, record_names.IN_BACKLOG, DOCS_FOLDER}
        waiting = sorted({*inside, *self.outside, *self.known}, key=lambda folder: (_comes_first(folder), folder))
        try:
            while waiting:
                folder = waiting.pop()
                waiting += [found for found in _subfolders(folder, self._folder(folder)) if found not in self.known]
        finally:
            if self.has_new_knowledge:
                self._tell_namesakes_apart()

    def _folder(self, folder: str) -> Iterable[str]:
        """Bring one folder up to date, and return the names in it unless its own time stamp spared us the look."""
        tree, name = self.project.tree_of(folder)
        location = tree.folder(name) if folder in self.outside or folder[0] != "/" else None
        old_version, old_stamp, old_size = self.known.get(folder, (None, None, 0))
        own = version_of(location)
        stamp = str(own) if not own or is_settled(own[0]) else _UNSETTLED
        if self.deadline.is_set and old_size > _MAX_CHECKED_BY_A_HOOK and stamp == old_stamp != _UNSETTLED:
            return ()
        files = file_versions(location)
        version = f"{hash(tuple(files.values()))} {crc32(encode(''.join(files)))}"
        is_known = (version, stamp) == (old_version, old_stamp) or not (files or old_version)
        if not is_known and (version == old_version or self._files(folder, files)):
            with self.db.writing():
                self.db.rows("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)", folder, version, stamp, len(files))
        return files

    def _files(self, folder: str, files: dict[str, FileVersion]) -> bool:
        """Read a folder's changed files. Returns False if the folder has to be looked at again next time."""
        changed = self._changed(folder, files)
        self.deadline.require(0 if _comes_first(folder) else len(changed) * _SECONDS_A_FILE)
        self.has_new_knowledge |= folder.startswith(layout.KNOWLEDGE)
        fresh = {name for name in changed if name in files and not is_settled(files[name][0])}
        is_long = not self.deadline.is_set and len(changed) > _WORTH_TAKING_TURNS
        with self.db.building() if is_long else nullcontext():
            changed = self._changed(folder, files) if is_long else changed
            for start in console.progress(range(0, len(changed), _BATCH), f"Indexing {folder}", worth_it=2):
                self._batch(folder, {name: files.get(name) for name in changed[start : start + _BATCH]}, fresh)
        return not fresh

    def _changed(self, folder: str, files: dict[str, FileVersion]) -> list[str]:
        stored = self._listing(folder)
        differing = [name for name, version in files.items() if stored.get(name) != hash(version)]
        return sorted([*(name for name in differing if _is_document(folder, name)), *(stored.keys() - files.keys())])

    def _listing(self, folder: str) -> dict[str, FileStamp]:
        stored = self.db.value("SELECT versions FROM listings WHERE folder = ?", folder)
        return dict(unpack(stored)) if stored else {}

    def _batch(self, folder: str, versions: dict[str, FileVersion | None], fresh: set[str]) -> None:
        with self.db.writing():
            listing = self._listing(folder)
            for name, version in versions.items():
                if version is None:
                    self.remove(f"{folder}/{name}")
                    listing.pop(name, None)
                else:
                    content = self._file(f"{folder}/{name}", unless=listing.get(name))
                    listing[name] = content if name in fresh else hash(version)
            self.db.rows("INSERT OR REPLACE INTO listings VALUES (?, ?)", folder, pack(listing))
            self.db.rows("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, 0)", folder, _UNSETTLED, _UNSETTLED)

    def _file(self, path: str, *, unless: FileStamp | None = None, name: str = "") -> FileStamp:
        """Store a file, unless its content has this version. Returns the version of its content."""
        text = problem = ""
        try:
            tree, relative = self.project.tree_of(path)
            text = tree.read(relative) or ""
        except (OSError, UserError) as error:
            problem = readable(explain(error))
        content = f"{len(text)} {short_hash(text + problem)}"
        if content != unless:
            self.remove(path)
            if problem:
                self.db.insert("problems", [(path, 0, problem)])
            elif source := source_of(path):
                self.read(source, path, text, name)
        return content

    def read(self, source: Source, path: str, text: str, name: str) -> None:
        try:
            found = source.read(self.project, path, text, name)
        except ValueError as error:
            self.db.insert("problems", [(path, 1, readable(str(error)))])
            return
        if found.name:
            self._insert(source, path, found)

    def _insert(self, source: Source, path: str, found: Contents) -> None:
        key = ids.key_of(found.name) if source.is_of_task else ""
        described = (source.name, found.name, key, found.title, found.status, found.created)
        self.db.rows("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *path.rpartition("/")[::2], *described)
        doc = self.db.value("SELECT last_insert_rowid()")
        packed = pack(list(found.passages)), pack_notes(found.notes), pack(found.details)
        self.db.insert("contents", [(doc, found.title, *packed)])
        facets = [(facet, value) for facet, values in found.facets.items() for value in values]
        facets += [facet for note in found.notes for facet in _facets_of(note)]
        self.db.each("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", [(*facet, doc) for facet in facets])

    def remove(self, path: str) -> None:
        self.db.rows("DELETE FROM problems WHERE path = ?", path)
        if doc := self.db.value("SELECT id FROM docs WHERE folder = ? AND file = ?", *path.rpartition("/")[::2]):
            is_indexed = "id <= (SELECT last FROM words_indexed)"
            self.db.rows(
                f"INSERT INTO outdated SELECT id, title, passages FROM contents WHERE id = ? AND {is_indexed}", doc
            )
            for table, column in (("docs", "id"), ("contents", "id"), ("facets", "doc")):
                self.db.rows(f"DELETE FROM {table} WHERE {column} = ?", doc)

    def _tell_namesakes_apart(self) -> None:
        """Give each knowledge file its id, which depends on whether another file has its name."""
        names = knowledge.ids(self.project.tree)
        stored = self.db.rows("SELECT folder || '/' || file, name FROM docs WHERE source = ?", KNOWLEDGE.name)
        for path, old in stored:
            if names.get(path, old) != old:
                with self.db.writing():
                    self._file(path, name=names[path])


def _comes_first(folder: str) -> bool:
    return folder.startswith(_FIRST) and not folder.startswith(layout.ARCHIVE)


def _facets_of(note: Note) -> Iterator[tuple[str, str]]:
    yield from (("name", name) for name in note.names)
    yield from (("has", "patterns") if anchor.is_pattern else ("cited", anchor.path) for anchor in note.anchors)
    yield from [] if note.inferred else [("has", "lines" if any(one.lines for one in note.anchors) else "notes")]
    yield from [("approach", name)] if (name := kinds.approach_name(note)) else []
    yield from (("ends", link.packed) for link in links_from(note))


def _is_document(folder: str, name: str) -> bool:
    suffixes = record_names.SUFFIXES if source_of(f"{folder}/{name}") is RECORD else ".md"
    if not name.lower().endswith(suffixes) or name[0] == ".":
        return False
    if readable(name) != name:
        console.warn_once(f"skipped: the name of {readable(name)} is not UTF-8. Rename the file.")
    return readable(name) == name


def _subfolders(folder: str, names: Iterable[str]) -> list[str]:
    """List the shards, and whatever folders people sort their knowledge and documents into."""
    if folder in (layout.ACTIVE, layout.ARCHIVE):
        return [f"{folder}/{name}" for name in filter(str.isdigit, names)]
    if (
        folder.startswith((layout.KNOWLEDGE, DOCS_FOLDER, record_names.IN_BACKLOG))
        and folder.count("/") < layout.KNOWLEDGE_DEPTH
    ):
        plain = (name for name in names if name[0] != "." and readable(name) == name)
        return [f"{folder}/{name}" for name in plain if not name.lower().endswith(record_names.SUFFIXES)]
    return []
