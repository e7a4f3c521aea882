"""Memories in and out: export, import, and a round trip through the user's editor."""

import json
import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from backlog_memory.api import appending, writing
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import text_of
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.errors import NotFoundError, RefusedError, UserError
from backlog_memory.base.files import read_bytes, read_text
from backlog_memory.base.text import encode, readable
from backlog_memory.cli.parser import changing, key_for
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import conflicts, header, store
from backlog_memory.memory.blocks import check_entry_size, note_block
from backlog_memory.memory.entries import entries_of


def import_file(project: Project, typed: str, path: Path) -> list[str]:
    """Import a file, and return the new refs.

    A memory, or an export of one, adds the entries that are new. Any other text becomes one note.
    """
    data = read_bytes(path)
    if data is None:
        raise NotFoundError(f"There is no file {path}. Check the path.")
    key = key_for(project, typed)
    text = _unwrapped(readable(text_of(str(path), data)), key)
    if conflicts.find(text):
        raise RefusedError(f"Nothing was written: {path} holds conflict markers. Settle them first.")
    if header.read(text).task_id:
        blocks = [(entry.section or "Notes", check_entry_size(entry.raw)) for entry in entries_of(text)]
    else:
        blocks = [("Notes", note_block(text, clock.minute()))]
    Gate(project).check(text)
    return appending.add_new(project, typed, blocks)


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
        writing.create(project, typed)
    with project.lock():
        place, before = writing.open_existing(project, key).file[:2]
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
    from backlog_memory.memory.merge import merge

    Gate(project).check(after, already_in=before)
    with changing(project, "edit"):
        file = writing.open_existing(project, key).file
        text, clashes = merge(before, file.text, after)
        if clashes:
            raise RefusedError("Nothing was written: someone changed the same entry meanwhile.")
        store.save(project, file.place.path, text)
