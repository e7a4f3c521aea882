"""What a pull request's reviewer is told: the branch's own reasons, and what else bears on the change."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import gist, one_line, shorten
from backlog_memory.context.handover import task_text
from backlog_memory.context.relevance import RelevanceFilter, Relevant, as_relevant
from backlog_memory.context.select import Chosen, OwnNotes, Request, Sources
from backlog_memory.index import Index
from backlog_memory.knowledge import rules
from backlog_memory.notes import from_commit, from_memory, from_task
from backlog_memory.notes.kinds import is_reason
from backlog_memory.notes.note import Kind, Note, canonical, short_commit
from backlog_memory.recall.shown import Mask, Shown, masked
from backlog_memory.recall.state import HOLDING
from backlog_memory.review import governance
from backlog_memory.review.change import ProposedChange, change_of
from backlog_memory.review.markdown import UNMET
from backlog_memory.review.report import Report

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
    lists: dict[str, list[Shown]]  # by their keys in the JSON
    rules: dict[str, Any]  # as `rules` prints them
    unchecked_titles: dict[str, str]  # by id


def pr_section(index: Index, task_id: str | None, revision_range: str | None, report: Report) -> dict[str, Any]:
    sources = Sources(index)
    review = _review(sources, change_of(sources, task_id, revision_range))
    limits = {name: _MAX_OTHERS if name in ("lessons", "issues") else _MAX_OWN for name in review.lists}
    lists = {name: list(map(_item, notes[: limits[name]])) for name, notes in review.lists.items()}
    omitted = {name: len(notes) - limits[name] for name, notes in review.lists.items() if len(notes) > limits[name]}
    cited = [*review.rules["memoryReferencesUsed"], *review.rules["notChecked"]]
    cited += [item["id"] for items in lists.values() for item in items]
    cited += [item.note.ref for item in report.items]
    reviewed = [item.as_json() for item in report.items]
    extras = {"notCheckedRules": review.unchecked_titles, "omitted": omitted, "review": reviewed}
    return review.rules | lists | extras | {"memoryReferencesUsed": list(dict.fromkeys(cited))}


def _item(note: Shown) -> dict[str, Any]:
    return {"id": note.ref, "text": shorten(note.text, _TEXT_CHARS), "remarks": list(note.remarks)}


def _review(sources: Sources, change: ProposedChange) -> Review:
    own = _own_notes(sources, change)
    lists = {name: [shown for shown in own.values() if shown.kind == kind] for name, kind in _OWN_LISTS.items()}
    lists["open"] += [criterion for chosen in change.tasks for criterion in _unmet(sources, chosen)]

    tasks = [chosen.task for chosen in change.tasks if chosen.task]
    relevance = RelevanceFilter(sources, tasks, change.files, {commit.id for commit in change.commits})
    knowledge = [one for one in sources.knowledge(Request()) if not relevance.is_own(one.note)]
    # What another task taught may be promoted by any commit, and is not this change's writing.
    written = [one for one in knowledge if one.note.home in change.backlog_paths and not one.note.task_id]
    relevant = relevance.knowledge([one for one in knowledge if one not in written])

    def of_kinds(*kinds: str) -> list[Shown]:
        return [relevance.masked(one) for one in relevant if one.entry and one.entry.kind in kinds]

    lists["supersedes"] = _superseded(relevance, change, [*own, *(one.note for one in written)])
    lists["knowledgeWritten"] = [relevance.masked(as_relevant(one)) for one in written]
    lists["lessons"] = of_kinds("lesson", "decision")
    lists["issues"] = of_kinds("issue") + _earlier_rejections(relevance, own)
    report = governance.check(sources, change, {one.entry.id for one in relevant if one.entry})
    titles = {rule.id: one_line(rule.title) for rule in (*report.unchecked, *report.too_slow)}
    return Review(lists, sources.gate.outgoing_value(rules.as_json(report)), sources.gate.outgoing_value(titles))


def _own_notes(sources: Sources, change: ProposedChange) -> dict[Note, Shown]:
    """Gather each reason once, from the memories, the commits and the tasks' own notes."""
    masks: dict[Note, Mask] = {}

    def add(notes: Iterable[Note], whole: str) -> None:
        if holding := sources.states.select(notes, HOLDING):
            masks.update(dict.fromkeys(holding, sources.gate.masker(whole)))

    for chosen in change.tasks:
        memory = _readable_memory(sources, chosen)
        add(memory.notes, memory.text)
    for commit in change.commits:
        add(from_commit.read(commit.id, commit.message, "", sources.project.settings).notes, commit.message)
    for task in (chosen.task for chosen in change.tasks if chosen.task):
        add(sources.index.documents.contents(task.path).notes, task.body)
    first: dict[tuple[str, str], Note] = {}
    for note in masks:
        first.setdefault((note.kind, gist(note.text)), note)
    return {note: masked(note, masks[note]) for note in first.values()}


def _readable_memory(sources: Sources, chosen: Chosen) -> OwnNotes:
    memory = sources.own_notes(chosen)
    if memory.unreadable:
        raise RefusedError(memory.unreadable)
    if memory.in_conflict:
        console.remark(f"warning: the disputed entries of {chosen.task_id} are left out. Run `backlog-memory resolve`.")
    return memory


def _unmet(sources: Sources, chosen: Chosen) -> list[Shown]:
    if not chosen.task:
        return []
    mask, criteria = sources.gate.masker(chosen.task.body), task_text("", from_task.passages_of(chosen.task)).unmet
    return [masked(Note(chosen.task_id, "question", UNMET + one.unnumbered, "task"), mask) for one in criteria]


def _superseded(relevance: RelevanceFilter, change: ProposedChange, own: Iterable[Note]) -> list[Shown]:
    """List what held before the branch and no longer does. Its own changes of mind are not the reviewer's concern."""
    sources = relevance.sources
    whys = {link.name: "" for commit in change.commits for link in from_commit.links(commit.id, commit.message)}
    whys |= {canonical(name): f"replaced by `{note.ref}`" for note in own for name in note.supersedes}
    own_commits = tuple(short_commit(commit.id) for commit in change.commits)
    held_before = {gist(note.text) for note in change.notes_before(sources.project) if not note.retired}
    ended = [(old, why) for name, why in whys.items() for old in sources.index.notes_named(name)[:_MAX_OTHERS]]
    ended += [(old, "") for old in _struck(change)]
    found: dict[str, Shown] = {}
    for old, why in ended:
        is_the_branchs = old.ref.startswith(own_commits) or (
            relevance.is_own(old) and gist(old.text) not in held_before
        )
        if not is_the_branchs:
            found.setdefault(gist(old.text), sources.outlet.note(old, why))
    return list(found.values())


def _struck(change: ProposedChange) -> list[Note]:
    memories = [chosen.memory for chosen in change.tasks if chosen.memory]
    notes = (note for memory in memories for note in from_memory.read(memory.task_id, memory.read()))
    return [note for note in notes if note.retired and is_reason(note.kind)]


def _earlier_rejections(relevance: RelevanceFilter, own: Iterable[Note]) -> list[Shown]:
    reasons = [*relevance.notes_on_files(), *relevance.notes_on_subject()]
    reasons += [Relevant(note, f"tried in {one.task_id}") for one in relevance.neighbours() for note in one.notes]
    said = {gist(note.text) for note in own}
    first: dict[str, Relevant] = {}
    for reason in reasons:
        if reason.note.kind == "rejected" and gist(reason.note.text) not in said:
            first.setdefault(gist(reason.note.text), reason)
    return [relevance.masked(reason) for reason in first.values()]
