"""What a pull request's reviewer is told: the branch's own reasons, and what else bears on the change."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import one_line, shorten
from backlog_memory.context import task_text
from backlog_memory.context.briefing import with_details
from backlog_memory.context.neighbours import neighbours
from backlog_memory.context.relevance import Floor, Reason
from backlog_memory.context.review.change import Change, change_of
from backlog_memory.context.select import Chosen, Request, Sources, consult
from backlog_memory.context.task_text import gist
from backlog_memory.knowledge import rules
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes import from_commit
from backlog_memory.notes.masking import Mask, Masked, masked
from backlog_memory.notes.note import Kind, Note, short_commit
from backlog_memory.recall import links

_MOST_OWN = 25
_MOST_OTHERS = 10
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
    limits = {name: _MOST_OTHERS if name in ("lessons", "issues") else _MOST_OWN for name in review.lists}
    lists = {name: list(map(_item, notes[: limits[name]])) for name, notes in review.lists.items()}
    omitted = {name: len(notes) - limits[name] for name, notes in review.lists.items() if len(notes) > limits[name]}
    cited = [*review.rules["memoryReferencesUsed"], *review.rules["notChecked"]]
    cited += [item["id"] for items in lists.values() for item in items]
    extras = {"notCheckedRules": review.unchecked_titles, "omitted": omitted}
    return review.rules | lists | extras | {"memoryReferencesUsed": list(dict.fromkeys(cited))}


def _item(note: Masked) -> dict[str, Any]:
    return {"id": note.ref, "text": shorten(note.text, _TEXT_CHARS), "remarks": list(note.remarks)}


def _review(sources: Sources, change: Change) -> Review:
    own = _own_notes(sources, change)
    lists = {name: [shown for shown in own.values() if shown.kind == kind] for name, kind in _OWN_LISTS.items()}
    lists["open"] += [criterion for chosen in change.tasks for criterion in _unmet(sources, chosen)]

    floor = Floor(sources, [chosen.task for chosen in change.tasks if chosen.task], change.files)
    knowledge = [one for one in sources.knowledge(Request()) if not floor.is_own(one.note)]
    written = [one for one in knowledge if one.path in change.backlog_paths]
    earlier = {one.note.ref: one for one in knowledge if one.path not in change.backlog_paths}
    reasons = floor.knowledge(list(earlier.values()))

    def of_kinds(*kinds: str) -> list[Masked]:
        found = [(earlier[reason.note.ref], reason.why) for reason in reasons]
        return [sources.masked(with_details(one), why) for one, why in found if one.entry.kind in kinds]

    lists["supersedes"] = _superseded(sources, change, [*own, *(one.note for one in written)], floor)
    lists["knowledgeWritten"] = [sources.masked(with_details(one)) for one in written]
    lists["lessons"] = of_kinds("lesson", "decision")
    lists["issues"] = of_kinds("issue") + _earlier_rejections(sources, floor, own)
    report = _rules(sources, change, {reason.note.ref for reason in reasons})
    titles = {rule.id: one_line(rule.title) for rule in (*report.unchecked, *report.too_slow)}
    return Review(lists, sources.gate.outgoing_value(rules.as_json(report)), sources.gate.outgoing_value(titles))


def _own_notes(sources: Sources, change: Change) -> dict[Note, Masked]:
    """From the memories, the trailers and the tasks' own notes; each reason once."""
    gate, shelf = sources.gate, sources.shelf
    masks: dict[Note, Mask] = {}
    for chosen in change.tasks:
        memory = sources.recollect(chosen)
        if memory.unreadable:
            raise RefusedError(memory.unreadable)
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
    return [masked(Note(chosen.task_id, "question", f"Not yet met: {one.item}", "task"), str) for one in criteria]


def _superseded(sources: Sources, change: Change, own: Iterable[Note], floor: Floor) -> list[Masked]:
    """What held before the branch. Its own changes of mind are not the reviewer's concern."""
    successors = {name: note.ref for note in own for name in note.supersedes}
    ended_by_commits = [name for commit in change.commits for name in from_commit.supersedes(commit.message)]
    own_commits = tuple(short_commit(commit.id) for commit in change.commits)
    found = {}
    for name in [*successors, *ended_by_commits]:
        for old in links.named(sources.db, name)[:_MOST_OTHERS]:
            is_earlier = not old.ref.startswith(own_commits) and not floor.is_own(old)
            if is_earlier:
                why = f"replaced by `{successors[name]}`" if name in successors else ""
                found[gist(old.text)] = sources.masked(old, why)
    return list(found.values())


def _earlier_rejections(sources: Sources, floor: Floor, own: dict[Note, Masked]) -> list[Masked]:
    reasons = [*floor.notes_on_files(), *floor.notes_on_subject()]
    for task in floor.tasks[:1]:
        reasons += [Reason(note, f"from {one.task_id}") for one in neighbours(floor, task) for note in one.notes]
    said = {gist(note.text) for note in own}
    first: dict[str, Reason] = {}
    for reason in reasons:
        if reason.note.kind == "rejected" and gist(reason.note.text) not in said:
            first.setdefault(gist(reason.note.text), reason)
    return [sources.masked(reason.note, reason.why) for reason in first.values()]


def _rules(sources: Sources, change: Change, relevant: set[str]) -> rules.Report:
    """A rule bears on the change if it is broken or covers a changed file. One without paths covers them all,
    unless it is mere advice that nothing checks."""
    project = sources.project
    report = _joined([rules.check(project, revision_range) for revision_range in change.checked])
    standing = {one.entry.id for one in sources.knowledge(Request())}

    def bears(rule: Knowledge, *, is_checked: bool) -> bool:
        if rule.items("paths"):
            return any(map(project.matcher(rule.items("paths")), change.files))
        return is_checked or rule.enforcement == "strict" or rule.id in relevant

    verdicts = [one for one in report.verdicts if one.places or bears(one.rule, is_checked=True)]
    unchecked = [rule for rule in report.unchecked if rule.id in standing and bears(rule, is_checked=False)]
    return rules.Report(verdicts, unchecked, report.too_slow)


def _joined(reports: list[rules.Report]) -> rules.Report:
    too_slow = {rule.id: rule for report in reports for rule in report.too_slow}
    verdicts: dict[str, rules.Verdict] = {}
    for verdict in (verdict for report in reports for verdict in report.verdicts):
        earlier = verdicts.get(verdict.rule.id)
        verdicts[verdict.rule.id] = verdict._replace(places=[*earlier.places, *verdict.places]) if earlier else verdict
    judged = [verdict for verdict in verdicts.values() if verdict.places or verdict.rule.id not in too_slow]
    return rules.Report(judged, reports[0].unchecked, tuple(too_slow.values()))
