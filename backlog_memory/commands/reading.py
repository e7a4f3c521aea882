"""`view`, `list`, `templates` and `export`: reading a task's memory."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import NotFoundError
from backlog_memory.base.text import one_line, shorten
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    bare_ref,
    command,
    emit_table,
    flag,
    formats,
    key_for,
    print_json,
    project_of,
    require_memory,
    separated,
    serialise,
    task_of,
)
from backlog_memory.gate.policy import Gate
from backlog_memory.git import log
from backlog_memory.git.repo import is_commit_id
from backlog_memory.lifecycle import misfiled
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.memory import document, header, knowledge, layout
from backlog_memory.memory.entries import Entry, entries_of, replace_block, summarise
from backlog_memory.memory.templates import available

_QUOTED_CHARS = 60


class Viewed(NamedTuple):
    project: Project
    task_id: str
    text: str
    notice: str
    whereabouts: Callable[[], dict[str, Any]]  # asked for late, since the time of the last change may take git

    def as_markdown(self, *, with_refs: bool = False) -> str:
        text = document.without_markers(self.text)
        return self._with_refs(text) if with_refs else Gate(self.project).outgoing(text)

    def _with_refs(self, text: str) -> str:
        """Mask a memory piece by piece, with each entry's ref after it. A ref would look like a token to the gate."""
        mask, pieces, position = Gate(self.project).masker(text), [], 0
        for entry in entries_of(text):
            end = text.index(entry.raw.rstrip(), position) + len(entry.raw.rstrip())
            pieces += [mask(text[position:end]), f" [{self.task_id}#{entry.hash}]"]
            position = end
        return "".join([*pieces, mask(text[position:])])

    def ended(self) -> dict[Entry, str]:
        """Return the entries that were retired or superseded from outside this file, each with which of the two."""
        from backlog_memory.history import index  # with SQLite, which most views do without
        from backlog_memory.recall.state import ended_entries

        found = index.query(self.project, lambda opened: ended_entries(opened, self.task_id, self.text))
        return {entry: ending.cause for entry, ending in found.items()}

    def without_ended(self) -> "Viewed":
        text = document.without_markers(self.text)
        for entry in self.ended():
            text = replace_block(text, entry.raw, None)
        return self._replace(text=text)

    def remarks(self) -> Iterator[str]:
        """Say what the text does not: where it is from, and which of its notes no longer hold."""
        yield from filter(None, [self.notice])
        if self._may_have_ended() and (ended := self.ended()):
            mask = Gate(self.project).masker(self.text)
            for entry, cause in ended.items():
                words = shorten(one_line(mask(entry.note)), _QUOTED_CHARS)
                yield f"{cause}, and no longer holds: {words} [{self.task_id}#{entry.hash}]"

    def _may_have_ended(self) -> bool:
        """Tell whether anything was retired, or a commit has superseded anything since the memory was made."""
        repo, since = self.project.repo, int(clock.parse(header.read(self.text).created) or 0) - clock.DAY
        options = ("-s", "-1", "-i", "--grep=supersedes:", f"--max-age={max(since, 0)}", "HEAD")
        return bool(self.project.tree.names(layout.RETIRED) or (repo and log.read(repo, *options)))

    def as_json(self) -> dict[str, Any]:
        summary = summarise(self.text, self.task_id, Gate(self.project).masker(self.text))
        return summary | self.whereabouts() | {"conflict": bool(document.find_conflicts(self.text))}


def viewed(memories: Memories, memory: Memory) -> Viewed:
    path, notice = memories.project.display(memory.file.place.path), ""
    if lines := ", ".join(
        f"{found.first_line}-{found.last_line}" for found in document.find_conflicts(memory.file.text)
    ):
        notice = console.runnable(
            f"{path} is in conflict at lines {lines}, and both sides are shown. Run `backlog-memory resolve`, or "
            "edit it."
        )

    def whereabouts() -> dict[str, Any]:
        return {"state": memory.listed_as, "updated": memories.updated(memory), "path": path}

    return Viewed(memories.project, memory.task_id, memory.read(), notice, whereabouts)


def _viewed_elsewhere(project: Project, key: str) -> Viewed | None:
    from backlog_memory.recall.elsewhere import borrow, fetched_holder

    if not (borrowed := borrow(project, key)):
        if branch := fetched_holder(project, key):
            raise NotFoundError(
                f"{key} has no memory here, but {branch} has one. Read its notes with `backlog-memory elsewhere "
                "--remotes`, or switch to that branch. A second memory would conflict with it."
            )
        return None
    gate = Gate(project)
    notice = gate.outgoing(f"{key} has no memory here. This is its unmerged memory, read from {borrowed.origin}.")
    where = {name: getattr(borrowed, name) for name in ("state", "path", "branch", "worktree")}
    return Viewed(project, borrowed.task_id, borrowed.text, notice, lambda: dict(gate.outgoing_value(where)))


def is_ref(typed: str, project: Callable[[], Project]) -> bool:
    """Tell a note's ref, a commit or the id of knowledge or of a record from a task's id."""
    name = bare_ref(typed).lower()
    if "#" in name[1:] or is_commit_id(name):
        return True
    if ids.is_id(name):
        return ids.prefix_of(name) in ("adr", "decision") and ids.prefix_of(name) != project().prefix
    return name[:1].isalpha() and f"{name.rpartition('/')[2]}.md" in _knowledge_names(project())


def _knowledge_names(project: Project) -> set[str]:
    return {path.rpartition("/")[2].lower() for path in knowledge.paths(project.tree)}


def view(project: Project, typed: str, *, or_elsewhere: bool = False) -> Viewed:
    began, key, memories = time.perf_counter(), key_for(project, typed), Memories(project)
    found = memories.find(key)
    if found is None and project.memory_dir.is_dir():
        with project.lock():  # a hook may have been moving the file just then
            found = memories.find(key)
    if found is None and or_elsewhere and (unmerged := _viewed_elsewhere(project, key)):
        return unmerged
    memory = require_memory(memories, key, found)
    result = viewed(memories, memory)._replace(text=misfiled.as_put_back(memory, misfiled.suspected(memories)))
    usage.record(project, "read", time.perf_counter() - began)
    return result


def in_state(memories: Memories, state: str | None) -> list[Memory]:
    """List the memories that are `active`, `archived`, or with None both."""
    found = memories.active() if state == "active" else memories.all()
    return [memory for memory in found if state in (None, memory.listed_as)]


def listing(project: Project, state: str | None = None) -> list[dict[str, Any]]:
    memories, gate, rows = Memories(project), Gate(project), []
    for memory in in_state(memories, state):
        if memory.unreadable:
            console.remark(f"{memory.task_id} is unreadable: {memory.unreadable}")
        elif memory.file.frozen:
            console.remark(
                f"{project.display(memory.file.place.path)} is in conflict. `backlog-memory doctor` says more."
            )
        rows.append(
            {
                "task_id": memory.task_id,
                "title": gate.outgoing(memory.file.header.title),
                "state": memory.listed_as,
                "updated": None if memory.unreadable else memories.updated(memory),
            }
        )
    return rows


def export(project: Project, typed: str | None) -> Iterator[Viewed]:
    if typed:
        yield view(project, typed)
        return
    memories = Memories(project)
    for memory in console.progress(memories.all(), "Exporting"):
        if memory.unreadable:
            console.remark(f"left out: {memory.unreadable}")
        else:
            yield viewed(memories, memory)


@command(
    "view",
    arg("id", "a task, by default the current one, or the ref of a note", metavar="ID|REF", nargs="?"),
    flag("--refs", "put each entry's ref after it"),
    FORMAT,
)
def _view_command(args: Args) -> None:
    """Print a task's memory, or one note of any source."""
    if args.id and is_ref(args.id, lambda: project_of(args, needs_backlog=False)):
        from backlog_memory.commands import notes

        notes.print_note(args)
        return
    project = project_of(args)
    viewed = view(project, task_of(args, project), or_elsewhere=True)
    for remark in viewed.remarks():
        console.remark(remark)
    if args.format == "json":
        print_json(viewed.as_json())
    else:
        sys.stdout.write(viewed.as_markdown(with_refs=args.refs))


@command("list", flag("--archived", "only archived memories"), flag("--all", "active and archived memories"), FORMAT)
def _list_command(args: Args) -> None:
    """List the active memories."""
    state = None if args.all else "archived" if args.archived else "active"
    emit_table(args, listing(project_of(args), state), "task_id", "state", "updated", "title")


@command("templates", FORMAT)
def _templates_command(args: Args) -> None:
    """List the templates for new memories."""
    emit_table(
        args,
        [{"name": name, "source": source} for name, source, _ in available(project_of(args)).values()],
        "name",
        "source",
    )


@command(
    "export",
    arg("id", "all memories by default", metavar="ID", nargs="?"),
    formats("jsonl", "json", "yaml", "markdown"),
)
def _export_command(args: Args) -> None:
    """Print memories for other tools, with any findings masked."""
    found = export(project_of(args), args.id)
    if args.format == "markdown":
        sys.stdout.writelines(separated((viewed.as_markdown() for viewed in found), "\n"))
    elif args.format == "jsonl":
        sys.stdout.writelines(
            json.dumps({"task_id": viewed.task_id, "memory": viewed.as_markdown()}) + "\n" for viewed in found
        )
    else:
        rows = (viewed.as_json() | {"memory": viewed.as_markdown()} for viewed in found)
        sys.stdout.writelines(serialise(rows, args.format, single=bool(args.id)))
