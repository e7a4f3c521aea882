"""Each entry of a memory is a note."""

from backlog_memory.base.lazy import regex
from backlog_memory.memory import conflicts, header
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Kind, Note

_LINK = regex(r"\n[ \t]*(About|Supersedes): (.+)")
_QUOTED = regex(r"`([^`\n]+)`")
_APPROACH = regex(r"(?s)(?:### )?(?:Approach: *)?(.*?)\n\W{0,4}Result\b[^\n]*(?:\n\W{0,4}Reason\W{1,4})?(.*)")


def read(task_id: str, text: str) -> list[Note]:
    """Struck entries too, as retired. An entry without a time goes by its memory's."""
    text = conflicts.without_markers(text)
    head = header.read(text)
    return [note_of(entry, task_id, head.updated[:10]) for entry in entries_of(text)]


def note_of(entry: Entry, task_id: str, date: str = "") -> Note:
    written = (_unstruck(entry) if entry.superseded else entry).note
    links = [link for link in _LINK.finditer(written) if _is_link(link[1], link[2])]
    written = _LINK.sub(lambda line: "" if _is_link(line[1], line[2]) else line[0], written)
    about = [path.rstrip("/") for link in links if link[1] == "About" for path in _QUOTED.findall(link[2])]
    replaced = [ref.strip("` \t") for link in links if link[1] == "Supersedes" for ref in link[2].split(",")]
    kind, text = _classify(entry, written)
    return Note(
        f"{task_id}#{entry.hash}",
        kind,
        text,
        "memory",
        task_id,
        entry.time[:10] or date,
        paths=tuple(dict.fromkeys([*about, *citations(text)])),
        supersedes=tuple(replaced),
        aliases=(f"{task_id}#{_unstruck(entry).hash}",) if entry.superseded else (),
        retired=entry.superseded,
    )


def _unstruck(entry: Entry) -> Entry:
    return entry._replace(raw=entry.raw.replace("~~", ""), text=entry.text.replace("~~", ""))


def _is_link(name: str, value: str) -> bool:
    """Someone's own "About: five minutes" is text."""
    if name == "About":
        return not _QUOTED.sub("", value).strip(", \t")
    return all(len(ref.split()) == 1 for ref in value.split(","))


def _classify(entry: Entry, text: str) -> tuple[Kind, str]:
    if approach := _APPROACH.fullmatch(text):
        what, why = approach[1].strip(), approach[2].strip()
        return "rejected" if entry.rejected else "decision", f"{what} — {why}" if why else what
    labelled, rest = kinds.split_label(text)
    return labelled or kinds.of_section(entry.section), rest.removeprefix("### ")
