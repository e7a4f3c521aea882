"""`append`, `edit`, `create`, `clear` and `import`: writing a task's memory."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.agents.background import keep_context_file_current
from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import text_of
from backlog_memory.base import clock, console, frontmatter
from backlog_memory.base.clock import GIT_HOOK_SECONDS, Deadline
from backlog_memory.base.errors import ExistsError, NotFoundError, RefusedError, UsageError, UserError
from backlog_memory.base.files import read_bytes, read_text
from backlog_memory.base.text import counted, encode, one_line, readable
from backlog_memory.commands.options import (
    CURRENT_ID,
    FORMAT,
    ID,
    Args,
    arg,
    bare_ref,
    command,
    emit,
    flag,
    key_for,
    project_of,
    require_memory,
    require_task,
    split_place,
    task_of,
    text_or_stdin,
)
from backlog_memory.gate.policy import Gate
from backlog_memory.install import gate_status
from backlog_memory.lifecycle import moves
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.lifecycle.moves import new_file, open_memory
from backlog_memory.lifecycle.recovery import earlier_or_new, was_deleted_on_request
from backlog_memory.memory import document, header, knowledge, store, templates
from backlog_memory.memory.document import parse
from backlog_memory.memory.entries import (
    Entry,
    approach_block,
    check_entry_size,
    entries_of,
    entry_of,
    note_block,
    replace_block,
    struck,
    with_link,
)
from backlog_memory.memory.layout import MemoryPath
from backlog_memory.memory.merge import merge
from backlog_memory.notes.anchors import format_ranges
from backlog_memory.notes.note import canonical

_MINUTE = len("- 2025-03-04 11:05")

_TEMPLATE = arg("--template", "one that `templates` lists", metavar="NAME")


@contextmanager
def changing(project: Project, operation: str) -> Iterator[None]:
    _ = project.settings  # a broken file is refused before anything changes
    with project.lock():
        yield
    keep_context_file_current(project)
    usage.record(project, operation)


def open_existing(project: Project, key: str) -> Memory:
    memories = Memories(project)
    return require_memory(memories, key, open_memory(memories, key))


def first_file(memories: Memories, typed: str, template: str | None = None) -> tuple[MemoryPath, str]:
    """Return the place and text of a task's first memory: its earlier one, unless someone asked to start afresh."""
    project, key = memories.project, key_for(memories.project, typed)
    task = require_task(project, memories.catalog, key)
    task_id = task.id if task else ids.qualify(typed, project.prefix)
    if task and not template and not was_deleted_on_request(project, key):
        ((_, text),) = earlier_or_new(project, memories.catalog, [task])
    else:
        text = templates.render(project, task_id, task, template)
    return new_file(project, task_id, task, text)


def create(project: Project, typed: str, template: str | None = None) -> MemoryPath:
    key = key_for(project, typed)
    with changing(project, "create"):
        memories = Memories(project)
        if memory := open_memory(memories, key):
            raise ExistsError(
                f"{project.display(memory.file.place.path)} exists already. `backlog-memory clear {key} --confirm` "
                "starts it afresh."
            )
        place, text = first_file(memories, typed, template)
        project.tree.write(place.path, text)
    return place


def clear(project: Project, typed: str, template: str | None = None) -> MemoryPath:
    key = key_for(project, typed)
    with changing(project, "clear"):
        memory = open_existing(project, key)
        place = memory.file.place
        store.clear(project, place, memory.file.text, templates.render(project, place.id, memory.task, template))
    return place


class Replacement(NamedTuple):
    ref: str  # of the outdated note
    text: str  # of the memory that the new note goes into
    links: list[str]  # what the new note has to name


def _exists(project: Project, key: str, ref: str) -> bool:
    """Look in the quickest places first, so that only a ref that is in none of them waits for the history."""
    memory = Memories(project).find(key)
    if memory and _own_entry(memory.file.place._replace(key=key), memory.read(), ref):
        return True
    from backlog_memory.history import index  # with SQLite, which a plain `append` does without
    from backlog_memory.notes import from_commit
    from backlog_memory.recall.state import NoteStates

    if from_commit.notes_named(project.repo, ref, project.settings):
        return True
    return any(
        index.query(project, lambda opened: NoteStates(opened).meant_by(ref), deadline, partly=True)
        for deadline in (Deadline(GIT_HOOK_SECONDS), None)
    )


def _require_note(project: Project, key: str, typed: str) -> None:
    """Refuse a ref that no note has. Call it before taking the lock."""
    if not _exists(project, key, bare_ref(typed)):
        raise NotFoundError(
            f"No note has that ref. `backlog-memory view {key} --format json` lists this task's, and `why`, "
            "`context` and `knowledge list` show the others."
        )


def _replacement(place: MemoryPath, text: str, typed: str) -> Replacement:
    ref = bare_ref(typed)
    if entry := _own_entry(place, text, ref):
        edited = text if entry.superseded else replace_block(text, entry.raw, struck(entry.raw))
        return Replacement(ref := f"{place.id}#{entry.hash}", edited, [ref])
    # A link cannot hold a blank, which only a knowledge file's name has. That file is retired all the same.
    return Replacement(ref, text, [ref] if ref.split() == [ref] else [])


def _own_entry(place: MemoryPath, text: str, ref: str) -> Entry | None:
    task_id, _, wanted = ref.lower().rpartition("#")
    if task_id and not (ids.is_id(task_id) and ids.key_of(task_id) == place.key):
        return None
    return next((entry for entry in entries_of(text) if entry.hash == wanted), None)


def _retire_knowledge(project: Project, ref: str, by: str) -> None:
    """Retire superseded knowledge, so that it stays so when the memory that holds the link is gone."""
    retired = {canonical(name) for one in knowledge.read_retirements(project) for name in one.names}
    for entry in knowledge.read_all(project).entries.values():
        is_meant = canonical(ref) in (canonical(entry.id), canonical(entry.text("source")))
        if is_meant and entry.kind != "fact" and not (entry.retired or canonical(entry.id) in retired):
            knowledge.write_retirement(project, [entry.id], f"Superseded by {by}.")


class _Draft(NamedTuple):
    memory: Memory | None  # None until its file is first written
    place: MemoryPath
    text: str


def _draft(project: Project, typed: str) -> _Draft:
    memories = Memories(project)
    if memory := open_memory(memories, key_for(project, typed)):
        return _Draft(memory, memory.file.place, memory.file.text)
    return _Draft(None, *first_file(memories, typed))


def _write(project: Project, draft: _Draft, blocks: list[tuple[str, str]]) -> list[str]:
    refs = store.append(project, draft.place, draft.text, blocks)
    if draft.memory and draft.memory.file.header.parked is not None:
        moves.resume(project, draft.memory, project.tree.read(draft.place.path) or "")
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
    usual = document.APPROACHES if result else document.NOTES
    name = usual if section is None else document.checked_section_name(section)
    Gate(project).check(f"{block}\n## {name}")
    if supersedes:
        _require_note(project, key_for(project, typed), supersedes)
    with changing(project, "append"):
        draft = _draft(project, typed)
        name = document.section_meant_by(parse(draft.text), name)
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
    replacement = _replacement(draft.place, draft.text, outdated)
    block = with_link(block, "Supersedes", replacement.links)
    (ref,) = _write(project, draft._replace(text=replacement.text), [(section, block)])
    _retire_knowledge(project, replacement.ref, by=ref)
    return ref


def _cited(project: Project, typed: str) -> str:
    path, spans = split_place(project, typed)
    if not path or {"`", "\n", "\r"} & set(path):
        raise UsageError("A note cannot be tied to that path. Give a file or a folder below the top of the repository.")
    if not os.path.lexists(project.top / path):
        console.remark(
            f"warning: there is no {Gate(project).outgoing(path)} yet. The note will go with it once there is."
        )
    return _with_lines(project, path, spans[0]) if spans else f"`{path}`"


def _with_lines(project: Project, path: str, span: tuple[int, int]) -> str:
    """Cite some lines with marks of their code, since the file may shift before anything is committed."""
    from backlog_memory.history.files import read_file
    from backlog_memory.history.lines import marks_of

    marks = marks_of(read_file(project.top / path) or b"", span)
    return f"`{path}:{format_ranges(span)}`" + (f" (code {' '.join(marks)})" if marks else "")


def import_file(project: Project, typed: str, path: Path) -> list[str]:
    """Import a file, and return the new refs.

    A memory, or an export of one, adds the entries that are new. Any other text becomes one note.
    """
    data = read_bytes(path)
    if data is None:
        raise NotFoundError(f"There is no file {path}. Check the path.")
    key = key_for(project, typed)
    text = _unwrapped(readable(text_of(str(path), data)), key)
    if document.find_conflicts(text):
        raise RefusedError(f"Nothing was written: {path} holds conflict markers. Settle them first.")
    if header.read(text).task_id:
        blocks = [(entry.section or "Notes", check_entry_size(entry.raw)) for entry in entries_of(text)]
    else:
        blocks = [("Notes", note_block(text, clock.minute()))]
    Gate(project).check(text)
    return add_new(project, typed, blocks)


def _unwrapped(text: str, key: str) -> str:
    """Return the markdown inside a JSON, JSON Lines or YAML export. Any other text stays as it is."""
    rows: Any = None
    with suppress(ValueError):
        if text.startswith(("task_id:", "- task_id:")):
            rows = frontmatter.load_yaml("rows:\n" + "".join(f"  {line}\n" for line in text.split("\n")))["rows"]
        elif text.startswith('{"') and text.partition("\n")[0].rstrip().endswith("}"):
            rows = [json.loads(line) for line in text.split("\n") if line.strip()]
        else:
            rows = json.loads(text)
    rows = [
        row
        for row in (rows if isinstance(rows, list) else [rows])
        if isinstance(row, dict) and isinstance(row.get("memory"), str)
    ]
    own = [row for row in rows if ids.is_id(str(row.get("task_id"))) and ids.key_of(row["task_id"]) == key]
    if len(rows) > 1 and not own:
        raise RefusedError(
            f"The export holds several memories, and none is {key}'s. Export just the one that you want."
        )
    return str((own or rows)[0]["memory"]) if rows else text


def edit_in_editor(project: Project, typed: str) -> bool:
    """Edit a memory, and tell whether it changed.

    The editor gets a copy, so that the gate sees the result first and notes appended meanwhile are kept.
    """
    key = key_for(project, typed)
    if Memories(project).find(key) is None:
        create(project, typed)
    with project.lock():
        place, before = open_existing(project, key).file[:2]
    project.worktree_state.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=project.worktree_state), f"{place.id}.md")
    draft.write_bytes(encode(before))
    try:
        _run_editor(project, draft)
        if (after := read_text(draft)) != before:
            _save_edit(project, key, before, after)
    except UserError as error:
        if read_text(draft) != before:
            raise RefusedError(f"{error} Your edit is kept in {draft}.") from None
        raise
    for leftover in draft.parent.iterdir():
        leftover.unlink()
    draft.parent.rmdir()
    return after != before


def _run_editor(project: Project, draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    editor = editor or (project.repo.ask("var", "GIT_EDITOR") if project.repo else "")
    if not editor:
        raise RefusedError("No editor is set. Set EDITOR, or open the file yourself.")
    quoted = f'"{draft}"' if os.name == "nt" else shlex.quote(str(draft))
    if status := subprocess.run(f"{editor} {quoted}", shell=True, check=False).returncode:
        raise RefusedError(f"The editor exited with status {status}, so nothing was written. Check EDITOR.")


def _save_edit(project: Project, key: str, before: str, after: str) -> None:
    Gate(project).check(after, already_in=before)
    with changing(project, "edit"):
        file = open_existing(project, key).file
        text, clashes = merge(before, file.text, after)
        if clashes:
            raise RefusedError("Nothing was written: someone changed the same entry meanwhile.")
        store.save(project, file.place.path, text)


@command(
    "append",
    CURRENT_ID,
    arg("text", "the note, or - to read it from standard input", metavar="TEXT"),
    arg("--section", "Notes by default; a missing section is added", metavar="NAME"),
    arg("--result", "record an approach that was tried", choices=("success", "rejected")),
    arg("--reason", "why it went that way", metavar="TEXT"),
    arg("--supersedes", "an earlier note that this one replaces, from any task or source", metavar="REF"),
    arg(
        "--path",
        "the file, lines or folder that it is about; may be repeated",
        metavar="PATH[:LINE[-LINE]]",
        action="append",
    ),
    FORMAT,
)
def _append_command(args: Args) -> None:
    """Write a note in a task's memory."""
    project = project_of(args)
    if not args.id and (ids.typed_key(args.text.strip(), project.prefix) or "").startswith(f"{project.prefix}-"):
        raise UsageError("The note is missing. Give it after the id, or `-` to read it from standard input.")
    options = {"result": args.result, "reason": args.reason, "supersedes": args.supersedes, "paths": args.path or ()}
    ref = append(project, task_of(args, project), text_or_stdin(args.text), args.section, **options)
    emit(args, {"ref": ref}, [ref])
    gate_status.warn(project.repo)


@command("edit", CURRENT_ID)
def _edit_command(args: Args) -> None:
    """Open a task's memory in your editor."""
    project = project_of(args)
    if not edit_in_editor(project, task_of(args, project)):
        console.say("Nothing changed.")


@command("create", ID, _TEMPLATE, FORMAT)
def _create_command(args: Args) -> None:
    """Start a task's memory from a template."""
    project = project_of(args)
    place = create(project, args.id, args.template)
    emit(args, {"task_id": place.id, "path": project.display(place.path)}, [project.display(place.path)])


@command("clear", ID, flag("--confirm", "really do it"), _TEMPLATE)
def _clear_command(args: Args) -> None:
    """Start a memory afresh, keeping a copy in the trash."""
    project = project_of(args)
    if not args.confirm:
        raise RefusedError("This removes every entry from the memory. Add --confirm to do it.")
    place = clear(project, args.id, args.template)
    console.say(f"Cleared {project.display(place.path)}. The old text is in {project.shared_state / 'trash'}.")


@command(
    "import",
    ID,
    arg("--from-file", "a memory, an export, or any text", metavar="PATH", type=Path, required=True),
    FORMAT,
)
def _import_command(args: Args) -> None:
    """Add a file's entries to a task's memory."""
    refs = import_file(project_of(args), args.id, args.from_file)
    emit(args, {"refs": refs}, [f"Imported {counted(len(refs), 'entry', 'entries')}."])
