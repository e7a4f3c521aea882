"""What a pull request's reviewer is told: the branch's own reasons, and what else bears on the change."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import one_line, shorten
from backlog_memory.context import task_text
from backlog_memory.context.neighbours import neighbours, relevant_knowledge
from backlog_memory.context.relevance import Known, Reason, RelevanceFilter
from backlog_memory.context.select import Chosen, Request, Sources, consult
from backlog_memory.context.task_text import gist
from backlog_memory.knowledge import rules
from backlog_memory.notes import from_commit, from_memory
from backlog_memory.notes.masking import Mask, Masked, masked
from backlog_memory.notes.note import Kind, Note, short_commit
from backlog_memory.recall import links
from backlog_memory.review import governance
from backlog_memory.review.change import ProposedChange, change_of

_MAX_OWN = 25
_MAX_OTHERS = 10
_TEXT_CHARS = 500

_OWN_LISTS: dict[str, Kind] = {
    "decisions": "decision",
    "rejected": "rejected",
    "constraints": "constraint",
    "learnt": "lesson",
    "open": "question",
}


class Review(NamedTuple):
    lists: dict[str, list[Masked]]  # by their keys in the JSON
    rules: dict[str, Any]  # as `rules` prints them
    unchecked_titles: dict[str, str]  # by id


def pr_section(project: Project, task_id: str | None, revision_range: str | None) -> dict[str, Any]:
    review = consult(project, Request(), lambda sources: _review(sources, change_of(sources, task_id, revision_range)))
    limits = {name: _MAX_OTHERS if name in ("lessons", "issues") else _MAX_OWN for name in review.lists}
    lists = {name: list(map(_item, notes[: limits[name]])) for name, notes in review.lists.items()}
    omitted = {name: len(notes) - limits[name] for name, notes in review.lists.items() if len(notes) > limits[name]}
    cited = [*review.rules["memoryReferencesUsed"], *review.rules["notChecked"]]
    cited += [item["id"] for items in lists.values() for item in items]
    extras = {"notCheckedRules": review.unchecked_titles, "omitted": omitted}
    return review.rules | lists | extras | {"memoryReferencesUsed": list(dict.fromkeys(cited))}


def _item(note: Masked) -> dict[str, Any]:
    return {"id": note.ref, "text": shorten(note.text, _TEXT_CHARS), "remarks": list(note.remarks)}


def _review(sources: Sources, change: ProposedChange) -> Review:
    own = _own_notes(sources, change)
    lists = {name: [shown for shown in own.values() if shown.kind == kind] for name, kind in _OWN_LISTS.items()}
    lists["open"] += [criterion for chosen in change.tasks for criterion in _unmet(sources, chosen)]

    tasks = [chosen.task for chosen in change.tasks if chosen.task]
    floor = RelevanceFilter(sources, tasks, change.files, {commit.id for commit in change.commits})
    knowledge = [one for one in sources.knowledge(Request()) if not floor.is_own(one.note)]
    # What another task taught may be promoted by any commit, and is not this change's writing.
    written = [one for one in knowledge if one.path in change.backlog_paths and not one.note.task_id]
    relevant = relevant_knowledge(floor, [one for one in knowledge if one not in written])

    def of_kinds(*kinds: str) -> list[Masked]:
        return [floor.masked(known.reason) for known in relevant if known.stored.entry.kind in kinds]

    lists["supersedes"] = _superseded(floor, change, [*own, *(one.note for one in written)])
    lists["knowledgeWritten"] = [floor.masked(Known(one).reason) for one in written]
    lists["lessons"] = of_kinds("lesson", "decision")
    lists["issues"] = of_kinds("issue") + _earlier_rejections(floor, own)
    report = governance.check(sources, change, {known.stored.entry.id for known in relevant})
    titles = {rule.id: one_line(rule.title) for rule in (*report.unchecked, *report.too_slow)}
    return Review(lists, sources.gate.outgoing_value(rules.as_json(report)), sources.gate.outgoing_value(titles))


def _own_notes(sources: Sources, change: ProposedChange) -> dict[Note, Masked]:
    """From the memories, the trailers and the tasks' own notes; each reason once."""
    gate, shelf = sources.gate, sources.shelf
    masks: dict[Note, Mask] = {}
    for chosen in change.tasks:
        memory = sources.recollect(chosen)
        if memory.unreadable:
            raise RefusedError(memory.unreadable)
        if memory.in_conflict:
            console.remark(
                f"warning: the disputed entries of {chosen.task_id} are left out. Run `backlog-memory resolve`."
            )
        masks |= dict.fromkeys((note for note, _ in memory.entries), gate.masker(memory.text))
    trailers = [note for commit in change.commits for note in from_commit.read(commit.id, commit.message, "")]
    paths = {chosen.task.path for chosen in change.tasks if chosen.task}
    docs = [doc for chosen in change.tasks for doc in shelf.of_task(chosen.key, "task") if doc.path in paths]
    notes = [*masks, *trailers, *(note for doc in docs for note in shelf.notes(doc))]
    ended = links.superseded(sources.db, notes)
    first: dict[tuple[str, str], Note] = {}
    for note in notes:
        if note.ref not in ended:
            first.setdefault((note.kind, gist(note.text)), note)
    return {note: masked(note, masks[note]) if note in masks else sources.masked(note) for note in first.values()}


def _unmet(sources: Sources, chosen: Chosen) -> list[Masked]:
    body = sources.gate.outgoing(chosen.task.body) if chosen.task else ""
    criteria = task_text.read(chosen.title, body).unmet
    return [masked(Note(chosen.task_id, "question", f"Not yet met: {one.unnumbered}", "task"), str) for one in criteria]


def _superseded(floor: RelevanceFilter, change: ProposedChange, own: Iterable[Note]) -> list[Masked]:
    """What held before the branch. Its own changes of mind are not the reviewer's concern."""
    sources = floor.sources
    whys = {name: "" for commit in change.commits for name in from_commit.supersedes(commit.message)}
    whys |= {name: f"replaced by `{note.ref}`" for note in own for name in note.supersedes}
    own_commits = tuple(short_commit(commit.id) for commit in change.commits)
    held_before = {gist(note.text) for note in change.notes_before(sources.project) if not note.retired}
    ended = [(old, why) for name, why in whys.items() for old in links.named(sources.db, name)[:_MAX_OTHERS]]
    ended += [(old, "") for old in _struck(change)]
    found: dict[str, Masked] = {}
    for old, why in ended:
        is_the_branchs = old.ref.startswith(own_commits) or (floor.is_own(old) and gist(old.text) not in held_before)
        if not is_the_branchs:
            found.setdefault(gist(old.text), sources.masked(old, why))
    return list(found.values())


def _struck(change: ProposedChange) -> list[Note]:
    memories = [chosen.memory for chosen in change.tasks if chosen.memory]
    notes = (note for memory in memories for note in from_memory.read(memory.task_id, memory.read()))
    return [note for note in notes if note.retired and note.kind != "note"]


def _earlier_rejections(floor: RelevanceFilter, own: Iterable[Note]) -> list[Masked]:
    reasons = [*floor.notes_on_files(), *floor.notes_on_subject()]
    reasons += [Reason(note, f"tried in {one.task_id}") for one in neighbours(floor) for note in one.notes]
    said = {gist(note.text) for note in own}
    first: dict[str, Reason] = {}
    for reason in reasons:
        if reason.note.kind == "rejected" and gist(reason.note.text) not in said:
            first.setdefault(gist(reason.note.text), reason)
    return [floor.masked(reason) for reason in first.values()]
