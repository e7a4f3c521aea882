"""`learn`, `knowledge` and `rules`: what outlives tasks."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console, frontmatter
from backlog_memory.base.errors import ExistsError, NotFoundError, RefusedError, UsageError
from backlog_memory.base.patterns import path_matcher
from backlog_memory.base.text import short_hash
from backlog_memory.commands import notes
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    bare_ref,
    command,
    emit,
    emit_table,
    flag,
    project_of,
    text_or_stdin,
)
from backlog_memory.commands.writing import changing
from backlog_memory.gate.policy import Gate
from backlog_memory.history import index
from backlog_memory.memory import knowledge, layout, rules
from backlog_memory.memory.entries import check_entry_size
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import from_memory
from backlog_memory.notes.note import canonical
from backlog_memory.recall.places import Places
from backlog_memory.recall.state import Ending, NoteStates, rules_in_force

_ENTRY = arg("id", "as `knowledge list` prints it", metavar="ID")
_RANGE = arg("--range", "check the rules against what these commits add", metavar="A..B")


def listing(project: Project, *, with_retired: bool = False) -> list[dict[str, Any]]:
    found = knowledge.read_all(project)
    for path, reason in found.broken.items():
        console.warn_once(knowledge.complaint(project, path, reason))
    return [row for row in _describe(project, found.entries) if with_retired or not row["retired"]]


def view(project: Project, entry_id: str) -> dict[str, Any]:
    """Return an entry's row in the list, and as `text` its whole file."""
    path, entry = _find(project, entry_id)
    (row,) = _describe(project, {path: entry})
    return row | {"text": Gate(project).outgoing(project.tree.read(path) or "")}


def retire(project: Project, entry_id: str, reason: str) -> dict[str, Any]:
    path, entry = _find(project, entry_id)
    if entry.kind == "fact":
        raise RefusedError(
            f"{entry.id} is a fact, which has no retired state. `backlog-memory fact forget` removes it."
        )
    done = notes.retire(project, entry.id, reason)
    return {
        "id": entry.id,
        "path": project.display(path),
        "retired": True,
        "changed": done["changed"],
        "retirement": done["path"],
    }


def _find(project: Project, typed: str) -> tuple[str, Knowledge]:
    ids = knowledge.ids(project.tree)
    wanted = bare_ref(typed).removesuffix(".md")
    found = knowledge.read_all(project)
    matching = sorted(
        (entry_id != wanted, path) for path, entry_id in ids.items() if entry_id.lower() == wanted.lower()
    ) or [
        (True, path)
        for path, entry in found.entries.items()
        if "#" in wanted and from_memory.knowledge_note(entry).is_named(canonical(wanted))
    ]
    if not matching:
        near = [entry_id for entry_id in ids.values() if entry_id.endswith(f"/{wanted}")]
        guess = " or ".join(near or get_close_matches(wanted, ids.values(), 1))
        hint = f" Did you mean {guess}?" if guess else ""
        raise NotFoundError(
            f"There is no knowledge entry {wanted}.{hint} `backlog-memory knowledge list --all` lists them."
        )
    path = matching[0][1]
    if path in found.broken:
        raise RefusedError(f"{knowledge.complaint(project, path, found.broken[path])} Correct the file.")
    return path, found.entries[path]


def _describe(project: Project, found: dict[str, Knowledge]) -> list[dict[str, Any]]:
    notes, gate = {path: from_memory.knowledge_note(entry, path) for path, entry in found.items()}, Gate(project)

    def question(opened: index.Index) -> list[dict[str, Any]]:
        states, places = NoteStates(opened), Places(opened)
        rows = []
        for path, note in notes.items():
            entry, remarks, ending = found[path], places.remarks(note), states.ending(note)
            rows.append(
                {
                    "id": entry.id,
                    "kind": entry.kind,
                    "title": entry.title,
                    "date": note.date or None,
                    "stale": any(remark.stale for remark in remarks),
                    "retired": bool(ending),
                    "reason": _why_ended(opened, entry, ending) if ending else None,
                    "remarks": [remark.text for remark in remarks],
                    "path": project.display(path),
                }
            )
        return rows

    return list(map(gate.outgoing_value, index.query(project, question)))


def _why_ended(opened: index.Index, entry: Knowledge, ending: Ending) -> str:
    if ending.cause == "superseded":
        return f"Superseded by {ending.by or 'a later note'}."
    reason = opened.documents.details(ending.by) if ending.by else entry.text("retiredreason")
    return reason or "Its file says so, and gives no reason."


def learn(project: Project, kind: str, title: str, text: str = "", settings: Sequence[str] = ()) -> dict[str, str]:
    """Write a knowledge file, and return its id and path. Learning the same thing twice changes nothing."""
    if not title.strip():
        raise UsageError("The title is empty. Say in a few words what the entry is about.")
    fields = {"kind": kind.lower(), "date": clock.today()} | _fields(settings)
    try:
        cleaned = knowledge.clean_fields(fields)
    except ValueError as error:
        raise UsageError(f"Nothing was written: {error}.") from None
    if not set(map(str.lower, cleaned.get("builders", ()))) <= set(knowledge.BUILDERS):
        raise UsageError(f"Nothing was written: `builders` takes {', '.join(knowledge.BUILDERS)}.")
    content = check_entry_size(knowledge.render(title, text, fields))
    Gate(project).check(content)
    name = knowledge.file_name_for(title)
    plain = name and title.isascii()
    entry_id = name if plain else f"{name or kind.lower()}-{short_hash(title)}"
    with changing(project, "learn"):
        existing = project.tree.read(path := knowledge.path_of(entry_id))
        if existing is not None and existing.splitlines() != content.splitlines():
            raise ExistsError(f"{project.display(path)} exists already. Edit that file, or choose another title.")
        project.tree.write(path, content)
    for doubt in _doubts(project, entry_id, cleaned):
        console.remark(f"warning: {doubt}")
    return {"id": knowledge.ids(project.tree)[path], "path": project.display(path)}


def _doubts(project: Project, entry_id: str, fields: Mapping[str, Any]) -> Iterator[str]:
    """Name what would make an entry do less than its writer thinks."""
    for key in (key for key in fields if key not in knowledge.KEYS):
        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(key, knowledge.KEYS, 1, 0.8))
        yield f"`{key}` is kept, but has no effect.{guess} `backlog-memory learn --help` lists the keys."
    yield from _idle_patterns(project, fields.get("paths", ()))
    if any(entry_id in map(str.lower, one.names) for one in knowledge.read_retirements(project)):
        yield f"{entry_id} is retired, and stays so until its file in {project.display(layout.RETIRED)} is deleted."


def _idle_patterns(project: Project, patterns: Sequence[str]) -> Iterator[str]:
    if not (patterns and project.repo):
        return
    listed = project.repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [path.removeprefix(project.root_prefix) for path in listed if path.startswith(project.root_prefix)]
    for pattern in patterns:
        if "[" in pattern and pattern in files:
            escaped = pattern.replace("[", "\\[").replace("]", "\\]")
            yield f"as a pattern, `{pattern}` does not match the file of that name. Change it to `{escaped}`."
        elif not pattern.startswith("!") and not any(map(path_matcher([pattern]), files)):
            yield f"`{pattern}` matches no file yet. If it should, correct it in the entry's file."


def _fields(settings: Sequence[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.isidentifier():
            raise UsageError("--set takes KEY=VALUE, such as --set enforcement=strict.")
        if key in knowledge.LIST_KEYS:
            listed = value if value.startswith("[") and value.endswith("]") else f"[{value}]"
            fields[key] = fields.get(key, []) + frontmatter.list_of(frontmatter.read_flat(f"tags: {listed}"), "tags")
        else:
            fields[key] = value
    return fields


@command(
    "learn",
    arg("kind", ", ".join(knowledge.KINDS), metavar="KIND", choices=knowledge.KINDS, type=str.lower),
    arg("title", "it also gives the entry its id", metavar="TITLE"),
    arg("text", "the description, or - to read it from standard input", metavar="TEXT", nargs="?", default=""),
    arg(
        "--set",
        f"commas separate the items of a list. The keys are {', '.join(knowledge.KEYS)}",
        metavar="KEY=VALUE",
        action="append",
        default=[],
    ),
    FORMAT,
)
def _learn_command(args: Args) -> None:
    """Write a knowledge entry, which outlives tasks."""
    learnt = learn(project_of(args), args.kind, args.title, text_or_stdin(args.text), args.set)
    emit(args, learnt, [learnt["path"]])


@command("knowledge list", flag("--all", "retired and superseded entries too"), FORMAT)
def _knowledge_list_command(args: Args) -> None:
    """List the knowledge entries, and say which may be stale."""
    rows = listing(project_of(args), with_retired=args.all)
    shown = rows if args.format == "json" else [row | {"state": _state(row)} for row in rows]
    emit_table(args, shown, "id", "kind", "date", "state", "title")


def _state(row: dict[str, Any]) -> str:
    if row["retired"]:
        return "retired"
    return "stale" if row["stale"] else "live"


@command("knowledge view", _ENTRY, FORMAT)
def _knowledge_view_command(args: Args) -> None:
    """Print a knowledge entry, even a retired one."""
    entry = view(project_of(args), args.id)
    remarks = [f"Retired: {entry['reason']}"] if entry["retired"] else entry["remarks"]
    emit(args, entry, [entry["text"].rstrip(), *(f"\n> {remark}" for remark in remarks)])


@command("knowledge retire", _ENTRY, arg("--reason", "why it no longer holds", metavar="TEXT", required=True), FORMAT)
def _knowledge_retire_command(args: Args) -> None:
    """Take an entry out of context and search, and keep it readable."""
    done = retire(project_of(args), args.id, args.reason)
    emit(args, done, [done["retirement"] or done["path"]])
    if not done["changed"]:
        console.say("It was retired already, and keeps its first reason.")


@command("rules", flag("--staged", "check the staged changes, as by default"), _RANGE, FORMAT)
def _rules_command(args: Args) -> int:
    """Check what changed against the project's rules."""
    if args.staged and args.range:
        raise UsageError("Give --staged or --range, not both.")
    project = project_of(args)
    gate, found = Gate(project), rules.check(project, args.range)
    report = index.query(project, lambda opened: rules_in_force(opened, found))
    lines = [
        rules.explain(verdict) if verdict.places else f"passed: {verdict.rule.title}" for verdict in report.verdicts
    ]
    lines += [f"not checked, since it has no pattern: {rule.title}" for rule in report.unchecked]
    lines += [f"not checked, since its pattern takes too long: {rule.title}" for rule in report.too_slow]
    emit(args, gate.outgoing_value(rules.as_json(report)), map(gate.outgoing, lines))
    return int(report.blocks or report.has_gaps)
