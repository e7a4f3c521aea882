"""Adding entries to a task's memory."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.api.writing import first_file
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import one_line
from backlog_memory.cli.parser import changing, key_for
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle import parking
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.lifecycle.opening import open_memory
from backlog_memory.memory import sections, store
from backlog_memory.memory.blocks import approach_block, note_block, with_link
from backlog_memory.memory.document import parse
from backlog_memory.memory.entries import entries_of, entry_of
from backlog_memory.memory.layout import Place

_MINUTE = len("- 2025-03-04 11:05")


class _Draft(NamedTuple):
    memory: Memory | None  # None until its file is first written
    place: Place
    text: str


def _draft(project: Project, typed: str) -> _Draft:
    memories = Memories(project)
    if memory := open_memory(memories, key_for(project, typed)):
        return _Draft(memory, memory.file.place, memory.file.text)
    return _Draft(None, *first_file(memories, typed))


def _write(project: Project, draft: _Draft, blocks: list[tuple[str, str]]) -> list[str]:
    refs = store.append(project, draft.place, draft.text, blocks)
    if draft.memory and draft.memory.file.header.parked is not None:
        parking.resume(project, draft.memory, project.tree.read(draft.place.path) or "")
    return refs


def add_new(project: Project, typed: str, blocks: list[tuple[str, str]]) -> list[str]:
    """Add those of these blocks that the memory lacks, and return their refs. They have passed the gate."""
    key_for(project, typed)  # a bad id is refused before anything changes
    with changing(project, "append"):
        draft = _draft(project, typed)
        present = {one_line(entry.raw) for entry in entries_of(draft.text)}
        return _write(project, draft, [(name, block) for name, block in blocks if one_line(block) not in present])


def append(
    project: Project,
    typed: str,
    text: str,
    section: str | None = None,
    *,
    result: str | None = None,
    reason: str | None = None,
    supersedes: str | None = None,
    paths: Sequence[str] = (),
) -> str:
    if reason and not result:
        raise UsageError("A reason goes with a result. Add `--result success` or `--result rejected`.")
    key_for(project, typed)
    block = approach_block(text, result, reason) if result else note_block(text, clock.minute())
    block = with_link(block, "About", [_cited(project, path) for path in dict.fromkeys(paths)])
    usual = sections.APPROACHES if result else sections.NOTES
    name = usual if section is None else sections.checked_name(section)
    Gate(project).check(f"{block}\n## {name}")
    if supersedes:
        from backlog_memory.api import superseding

        superseding.require(project, key_for(project, typed), supersedes)
    with changing(project, "append"):
        draft = _draft(project, typed)
        name = sections.meant_by(parse(draft.text), name)
        if not result and block in draft.text:
            # In two sections within a minute, the two would have one ref.
            block = f"{block[:_MINUTE]}:{clock.iso()[17:19]}{block[_MINUTE:]}"
        if supersedes:
            return _append_in_place_of(project, draft, name, block, supersedes)
        return _ref_if_present(draft, name, block) or _write(project, draft, [(name, block)])[0]


def _ref_if_present(draft: _Draft, section: str, block: str) -> str | None:
    """Find the same note, whenever it was written. An agent that is unsure whether a command ran runs it again."""
    new, is_parked = entry_of(parse(""), section, block), draft.memory and draft.memory.file.header.parked is not None
    if not new or is_parked or block.split()[-1] not in draft.text:
        return None
    for entry in entries_of(draft.text):
        if (entry.section == section or not new.time) and one_line(entry.note) == one_line(new.note):
            console.say("The memory has that note already.")
            return f"{draft.place.id}#{entry.hash}"
    return None


def _append_in_place_of(project: Project, draft: _Draft, section: str, block: str, outdated: str) -> str:
    from backlog_memory.api import superseding

    replacement = superseding.prepare(draft.place, draft.text, outdated)
    block = with_link(block, "Supersedes", replacement.links)
    (ref,) = _write(project, draft._replace(text=replacement.text), [(section, block)])
    superseding.retire_knowledge(project, replacement.ref, by=ref)
    return ref


def _cited(project: Project, typed: str) -> str:
    from backlog_memory.recall.target import split_place

    path, span = split_place(project, typed)
    if not path or {"`", "\n", "\r"} & set(path):
        raise UsageError("A note cannot be tied to that path. Give a file or a folder below the top of the repository.")
    if not os.path.lexists(project.top / path):
        console.remark(
            f"warning: there is no {Gate(project).outgoing(path)} yet. The note will go with it once there is."
        )
    return _with_lines(project, path, span) if span else f"`{path}`"


def _with_lines(project: Project, path: str, span: tuple[int, int]) -> str:
    """Cite some lines with marks of their code, since the file may shift before anything is committed."""
    from backlog_memory.history.marks import marks_of
    from backlog_memory.history.source import read_file
    from backlog_memory.notes.anchors import spelt

    marks = marks_of(read_file(project.top / path) or b"", span)
    return f"`{path}:{spelt(span)}`" + (f" (code {' '.join(marks)})" if marks else "")
