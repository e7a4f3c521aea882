"""The notes that one call brings from one checkout: for the lines that were read, and for those that were changed."""

from collections.abc import Iterable, Mapping, Sequence

from backlog_memory import index
from backlog_memory.agents.call import Call
from backlog_memory.agents.tools import Mention
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size
from backlog_memory.context.for_file import for_files
from backlog_memory.notes.anchors import Span
from backlog_memory.recall.file import Target

_MAX_INFERRED, _MAX_INFERRED_BYTES = 2, 6_000  # for one read, and for all the reads of a session
_LEAST_BYTES = 500  # with less left, the other files wait for the next call
_MAX_REVIEWED = 3  # edited files in one call. The others wait too.


class Delivery:
    def __init__(self, call: Call, project: Project, budget: int, event: str) -> None:
        self._call, self._project, self._budget, self._event = call, project, budget, event
        self._text = ""

    def about(self, files: Mapping[str, Sequence[Mention]]) -> str:
        """Give what is ready. While the index is being built, the files wait for a later call."""
        edited = [path for path, mentions in files.items() if any(one.is_edit for one in mentions)]
        self._put_off(one for path in edited[_MAX_REVIEWED:] for one in files[path])
        changed = [Target(path, self._review(path, files[path])) for path in edited[:_MAX_REVIEWED]]
        read = [Target(path, _spans(files[path])) for path in files if path not in edited]
        has_room = self._call.session.inferred_bytes < _MAX_INFERRED_BYTES
        # What was written about a whole file bears on any edit of it, and the agent may never have read it.
        for targets, most_inferred in ((changed, 0), (read, _MAX_INFERRED if has_room else 0)):
            if existing := [target for target in targets if (self._project.top / target.path).is_file()]:
                self._add_notes(existing, [one for path, _ in existing for one in files[path]], most_inferred)
        return self._text

    @property
    def _room(self) -> int:
        return self._budget - byte_size(self._text)

    def _review(self, path: str, mentions: Sequence[Mention]) -> tuple[Span, ...]:
        """Tell what an edit may undo, and return where it is."""
        from backlog_memory.review import edit

        if self._room < _LEAST_BYTES:
            self._put_off(mentions)
            return ()
        edits = [one.replacements for one in mentions if one.is_edit]
        replacements = [pair for pairs in edits for pair in pairs] if all(edits) else []
        found = edit.review(self._project, path, replacements, self._call.given, self._room)
        self._add(found.text, found.refs, () if found.is_complete else mentions)
        return found.spans

    def _add_notes(self, targets: Sequence[Target], mentions: Sequence[Mention], most_inferred: int) -> None:
        if self._room < _LEAST_BYTES:
            self._put_off(mentions)
            return
        given, room = self._call.given, self._room
        found = index.query(self._project, lambda it: for_files(it, targets, given, room, most_inferred), wait=False)
        self._call.session.inferred_bytes += sum(byte_size(note["text"]) for note in found.notes if note["inferred"])
        self._add(found.text, found.refs, () if found.is_complete else mentions)

    def _add(self, text: str, refs: Sequence[str], unread: Sequence[Mention]) -> None:
        self._text += text
        self._call.deliver(refs, self._event)
        if unread:
            from backlog_memory.agents import background

            self._put_off(unread)
            background.start(self._project)

    def _put_off(self, mentions: Iterable[Mention]) -> None:
        session = self._call.session
        session.waiting = list(
            dict.fromkeys([*session.waiting, *((one.path, one.is_edit, one.lines) for one in mentions)])
        )


def _spans(reads: Sequence[Mention]) -> tuple[Span, ...]:
    """Return the lines that were read, or none for the whole file."""
    spans = [one.lines for one in reads if one.lines]
    return tuple(sorted(spans)) if len(spans) == len(reads) else ()
