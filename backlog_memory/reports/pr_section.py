"""What a pull request's reviewer is told: the branch's own reasons, and what else bears on the change."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console, unique
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import gist, one_line, readable, shorten
from backlog_memory.git import log, status
from backlog_memory.git.log import Commit, since_trunk
from backlog_memory.git.repo import Repo, require_repo, short_commit
from backlog_memory.history.claims import claims_of, tasks_of
from backlog_memory.history.index import Index
from backlog_memory.memory import layout, rules
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import from_commit, from_memory, from_task
from backlog_memory.notes.kinds import is_reason
from backlog_memory.notes.note import Kind, Note, canonical
from backlog_memory.recall.shown import Mask, MaskedNote, masked
from backlog_memory.recall.state import HOLDING, rules_in_force
from backlog_memory.reports import Request
from backlog_memory.reports.briefing import RelevanceFilter, Relevant, as_relevant
from backlog_memory.reports.handover import task_text
from backlog_memory.reports.markdown import as_code, for_pull_request
from backlog_memory.reports.review_text import ReviewReport, markdown_lines
from backlog_memory.reports.selection import Chosen, OwnNotes, ReportInputs

PASSED, FAILED, NOT_CHECKED = "✓", "❌", "Not checked"
UNMET = "Not yet met: "
_OPENING = (
    "Gathered by backlog-memory from the project's notes. That a note is listed does not mean that anyone has read it."
)

# The branch's own reasons, each shown only if it has any.
_OWN_HEADINGS = {
    "decisions": "Decisions",
    "rejected": "Rejected",
    "open": "Still Open",
    "supersedes": "Supersedes",
    "constraints": "Constraints",
    "learnt": "Learnt",
    "knowledgeWritten": "Knowledge Written",
}

_MAX_TASKS = 5  # of those that are started, when nothing says which the change is for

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


def section_markdown(section: dict[str, Any], report: ReviewReport) -> str:
    """Render what `build_section` gives, all of which has passed the gate. No note is printed twice."""
    printed = {item.note.ref for item in report.items}
    lists = {
        "What This Change May Undo": [
            *markdown_lines(report.items),
            *report.rest,
            *map(for_pull_request, report.unread),
        ]
    }
    lists |= {heading: _notes(section, name, printed) for name, heading in _OWN_HEADINGS.items()}
    lists = {heading: lines for heading, lines in lists.items() if lines}
    printed |= {result["id"] for result in section["governanceValidation"]} | section["notCheckedRules"].keys()
    lists |= {  # tools look for these four, so they are there even when empty
        "Governance Rules Applied": _rules(section),
        "Architecture Lessons Applied": _notes(section, "lessons", printed),
        "Historical Issues Reviewed": _notes(section, "issues", printed),
        "Memory References": [as_code(ref) for ref in section["memoryReferencesUsed"] if ref not in printed],
    }
    text = f"## Memory Context\n\n{_OPENING}\n\n"
    for heading, lines in lists.items():
        text += f"### {heading}\n" + ("".join(["\n", *(f"- {line}\n" for line in lines), "\n"]) if lines else "")
    return text.rstrip()


def _line(text: str, reference: str) -> str:
    return f"{for_pull_request(text)} [{as_code(reference)}]"


def _notes(section: dict[str, Any], name: str, printed: set[str]) -> list[str]:
    """Render the notes that are not yet among the `printed`, and add them to those."""
    lines = []
    for item in section[name]:
        is_new, is_of_task = item["id"] not in printed, item["text"].startswith(UNMET)  # criteria share their task's id
        if is_new or is_of_task:
            lines.append(_line(_with_remarks(item), item["id"]) if is_new else for_pull_request(item["text"]))
        printed.add(item["id"])
    return lines + ([f"and {section['omitted'][name]} more"] if name in section["omitted"] else [])


def _with_remarks(item: dict[str, Any]) -> str:
    return f"{item['text']} ({'; '.join(item['remarks'])})" if item["remarks"] else str(item["text"])


def _rules(section: dict[str, Any]) -> list[str]:
    unchecked = section["notCheckedRules"]
    lines = [_line(_verdict(result), result["id"]) for result in section["governanceValidation"]]
    return lines + [_line(f"{NOT_CHECKED} by a pattern: {title}", rule_id) for rule_id, title in unchecked.items()]


def _verdict(result: dict[str, Any]) -> str:
    sign = PASSED if result["passed"] else FAILED
    return f"{sign} {result['rule']} ({result['enforcement']}): {result['message']}"


class ProposedChange(NamedTuple):
    tasks: list[Chosen]
    commits: list[Commit]  # oldest first
    files: list[str]  # outside the backlog, from the top of the repository
    backlog_paths: set[str]  # inside the backlog
    checked: list[str | None]  # the ranges to check the rules against; None is what is staged

    def notes_before(self, project: Project) -> list[Note]:
        """List the notes of its tasks' memories as they were before its first commit."""
        repo = require_repo(project.repo)
        blobs = [(chosen.task_id, blob) for chosen in self.tasks for blob in self._first_blobs(project, chosen.key)]
        return [note for task_id, blob in blobs for note in from_memory.read(task_id, repo.text(blob))]

    def _first_blobs(self, project: Project, key: str) -> list[str | None]:
        for commit in self.commits:
            if blobs := [change.old for change in commit.changes if _memory_key(project, change.path) == key]:
                return blobs
        return []


def change_of(inputs: ReportInputs, task_id: str | None, revision_range: str | None) -> ProposedChange:
    """Find the change. Without a range it is the branch and the work tree; on the trunk, the work on the task."""
    project, repo = inputs.project, require_repo(inputs.project.repo)
    fork = None if revision_range else since_trunk(repo, "-s")
    span = revision_range or (f"{fork.base}..HEAD" if fork and fork.commits else None)
    commits = _commits_in(repo, span) if span else []
    tasks = _tasks(inputs, task_id, commits)
    paths = [] if revision_range else [change.path for change in status.uncommitted(repo)]
    if not span:
        commits, paths = _own_commits(inputs, repo, tasks), paths + _knowledge_since_start(inputs, tasks)
    paths += [change.path for commit in reversed(commits) for change in commit.changes]
    files = [readable(path) for path in dict.fromkeys(paths) if project.inside(path) is None]
    checked: list[str | None] = [span] if revision_range else [None, *filter(None, [span])]
    return ProposedChange(tasks, commits, files, set(filter(None, map(project.inside, paths))), checked)


def _commits_in(repo: Repo, span: str) -> list[Commit]:
    start, end = log.parse_range(repo, span)
    return log.read(repo, "--reverse", end, *([f"^{start}"] if start else []))


def _tasks(inputs: ReportInputs, task_id: str | None, commits: list[Commit]) -> list[Chosen]:
    """Choose the change's tasks. The branch's counts also when the branch has finished it."""
    if task_id:
        return [inputs.look_up(task_id)]
    is_checked_out = not commits or commits[-1].id == require_repo(inputs.project.repo).head()
    if inputs.branch_task and is_checked_out:
        return [inputs.look_up(inputs.branch_task.id)]
    worked_on = filter(inputs.memories.catalog.find, _keys_in(inputs.project, commits))
    return [inputs.look_up(key) for key in worked_on] or inputs.choose(None).tasks[:_MAX_TASKS]


def _keys_in(project: Project, commits: list[Commit]) -> list[str]:
    """List the tasks that the commits belong to, or whose memories they write to."""
    repo = require_repo(project.repo)
    named = [key for commit in commits for key in tasks_of(project, claims_of(repo, commit))]
    written = (_memory_key(project, path) for commit in commits for path in _written_by(commit))
    return list(dict.fromkeys([*named, *filter(None, written)]))


def _written_by(commit: Commit) -> list[str]:
    """List the paths that a commit writes, and not those that it only moves, as our hooks do with memories."""
    moved = {change.old for change in commit.changes if not change.new}
    return [change.path for change in commit.changes if change.new and change.new not in moved]


def _memory_key(project: Project, path: str) -> str | None:
    place = layout.memory_at(project, path)
    return place.key if place else None


def _own_commits(inputs: ReportInputs, repo: Repo, tasks: list[Chosen]) -> list[Commit]:
    own = [commit.id for chosen in tasks for commit in inputs.changes_of(chosen.task).commits]
    return log.read(repo, "--no-walk=unsorted", "--stdin", stdin="\n".join(own).encode()) if own else []


def _knowledge_since_start(inputs: ReportInputs, tasks: list[Chosen]) -> list[str]:
    """List the knowledge that commits of no task have added since these began. The trunk has no better sign."""
    display, index = inputs.project.display, inputs.index
    versions = [index.files.of(display(chosen.memory.file.place.path)) for chosen in tasks if chosen.memory]
    start = min((changes[-1].seq for changes in versions if changes), default=None)
    later = (one for one in index.files.below(display(layout.KNOWLEDGE)) if start and one.seq > start)
    return [one.path for one in later if one.status == "added" and not index.history.tasks_of(one.commit)]


def check_rules(inputs: ReportInputs, change: ProposedChange, relevant: Collection[str]) -> rules.RulesReport:
    """Check the rules that are broken or cover a changed file.

    One without paths covers them all, unless it is mere advice that nothing checks.
    """
    project = inputs.project
    report = rules_in_force(
        inputs.index, _joined([rules.check(project, revision_range) for revision_range in change.checked])
    )
    standing = {one.entry.id for one in inputs.knowledge(Request())}

    def bears(rule: Knowledge, *, is_checked: bool) -> bool:
        if rule.items("paths"):
            return any(map(project.matcher(rule.items("paths")), change.files))
        return is_checked or rule.enforcement == "strict" or rule.id in relevant

    verdicts = [one for one in report.verdicts if one.places or bears(one.rule, is_checked=True)]
    unchecked = [rule for rule in report.unchecked if rule.id in standing and bears(rule, is_checked=False)]
    return rules.RulesReport(verdicts, unchecked, report.too_slow)


def _joined(reports: list[rules.RulesReport]) -> rules.RulesReport:
    too_slow = {rule.id: rule for report in reports for rule in report.too_slow}
    verdicts: dict[str, rules.Verdict] = {}
    for verdict in (verdict for report in reports for verdict in report.verdicts):
        earlier = verdicts.get(verdict.rule.id)
        verdicts[verdict.rule.id] = verdict._replace(places=[*earlier.places, *verdict.places]) if earlier else verdict
    judged = [verdict for verdict in verdicts.values() if verdict.places or verdict.rule.id not in too_slow]
    return rules.RulesReport(judged, reports[0].unchecked, tuple(too_slow.values()))


class Review(NamedTuple):
    lists: dict[str, list[MaskedNote]]  # by their keys in the JSON
    rules: dict[str, Any]  # as `rules` prints them
    unchecked_titles: dict[str, str]  # by id


def build_section(
    index: Index, task_id: str | None, revision_range: str | None, report: ReviewReport
) -> dict[str, Any]:
    inputs = ReportInputs(index)
    review = _review(inputs, change_of(inputs, task_id, revision_range))
    limits = {name: _MAX_OTHERS if name in ("lessons", "issues") else _MAX_OWN for name in review.lists}
    lists = {name: list(map(_item, notes[: limits[name]])) for name, notes in review.lists.items()}
    omitted = {name: len(notes) - limits[name] for name, notes in review.lists.items() if len(notes) > limits[name]}
    cited = [*review.rules["memoryReferencesUsed"], *review.rules["notChecked"]]
    cited += [item["id"] for items in lists.values() for item in items]
    cited += [item.note.ref for item in report.items]
    reviewed = [item.as_json() for item in report.items]
    omitted |= {"review": report.more} if report.more else {}
    extras = {"notCheckedRules": review.unchecked_titles, "omitted": omitted, "review": reviewed}
    extras["unread"] = list(report.unread)
    return review.rules | lists | extras | {"memoryReferencesUsed": list(dict.fromkeys(cited))}


def _item(note: MaskedNote) -> dict[str, Any]:
    return {"id": note.ref, "text": shorten(note.text, _TEXT_CHARS), "remarks": list(note.remarks)}


def _review(inputs: ReportInputs, change: ProposedChange) -> Review:
    own = _own_notes(inputs, change)
    lists = {name: [shown for shown in own.values() if shown.kind == kind] for name, kind in _OWN_LISTS.items()}
    lists["open"] += [criterion for chosen in change.tasks for criterion in _unmet(inputs, chosen)]

    tasks = [chosen.task for chosen in change.tasks if chosen.task]
    relevance = RelevanceFilter(inputs, tasks, change.files, {commit.id for commit in change.commits})
    knowledge = [one for one in inputs.knowledge(Request()) if not relevance.is_own(one.note)]
    # What another task taught may be promoted by any commit, and is not this change's writing.
    written = [one for one in knowledge if one.note.home in change.backlog_paths and not one.note.task_id]
    relevant = relevance.knowledge([one for one in knowledge if one not in written])

    def of_kinds(*kinds: str) -> list[MaskedNote]:
        return [relevance.masked(one) for one in relevant if one.entry and one.entry.kind in kinds]

    lists["supersedes"] = _superseded(relevance, change, [*own, *(one.note for one in written)])
    lists["knowledgeWritten"] = [relevance.masked(as_relevant(one)) for one in written]
    lists["lessons"] = of_kinds("lesson", "decision")
    lists["issues"] = of_kinds("issue") + _earlier_rejections(relevance, own)
    report = check_rules(inputs, change, {one.entry.id for one in relevant if one.entry})
    titles = {rule.id: one_line(rule.title) for rule in (*report.unchecked, *report.too_slow)}
    return Review(lists, inputs.gate.outgoing_value(rules.as_json(report)), inputs.gate.outgoing_value(titles))


def _own_notes(inputs: ReportInputs, change: ProposedChange) -> dict[Note, MaskedNote]:
    """Gather each reason once, from the memories, the commits and the tasks' own notes."""
    masks: dict[Note, Mask] = {}

    def add(notes: Iterable[Note], whole: str) -> None:
        if holding := inputs.states.select(notes, HOLDING):
            masks.update(dict.fromkeys(holding, inputs.gate.masker(whole)))

    for chosen in change.tasks:
        memory = _readable_memory(inputs, chosen)
        add(memory.notes, memory.text)
    for commit in change.commits:
        add(from_commit.read(commit.id, commit.message, "", inputs.project.settings).notes, commit.message)
    for task in (chosen.task for chosen in change.tasks if chosen.task):
        add(inputs.index.documents.contents(task.path).notes, task.body)
    return {note: masked(note, masks[note]) for note in unique(masks, lambda note: (note.kind, gist(note.text)))}


def _readable_memory(inputs: ReportInputs, chosen: Chosen) -> OwnNotes:
    memory = inputs.own_notes(chosen)
    if memory.unreadable:
        raise RefusedError(memory.unreadable)
    if memory.in_conflict:
        console.remark(f"warning: the disputed entries of {chosen.task_id} are left out. Run `backlog-memory resolve`.")
    return memory


def _unmet(inputs: ReportInputs, chosen: Chosen) -> list[MaskedNote]:
    if not chosen.task:
        return []
    mask, criteria = inputs.gate.masker(chosen.task.body), task_text("", from_task.passages_of(chosen.task)).unmet
    return [masked(Note(chosen.task_id, "question", UNMET + one.unnumbered, "task"), mask) for one in criteria]


def _superseded(relevance: RelevanceFilter, change: ProposedChange, own: Iterable[Note]) -> list[MaskedNote]:
    """List what held before the branch and no longer does. Its own changes of mind are not the reviewer's concern."""
    inputs = relevance.inputs
    whys = {link.name: "" for commit in change.commits for link in from_commit.links(commit.id, commit.message)}
    whys |= {canonical(name): f"replaced by `{note.ref}`" for note in own for name in note.supersedes}
    own_commits = tuple(short_commit(commit.id) for commit in change.commits)
    held_before = {gist(note.text) for note in change.notes_before(inputs.project) if not note.retired}
    ended = [(old, why) for name, why in whys.items() for old in inputs.index.notes_named(name)]
    ended += [(old, "") for old in _struck(change)]

    def is_the_branchs(note: Note) -> bool:
        return note.ref.startswith(own_commits) or (relevance.is_own(note) and gist(note.text) not in held_before)

    earlier = unique(((old, why) for old, why in ended if not is_the_branchs(old)), lambda pair: gist(pair[0].text))
    return [inputs.masker.note(old, why) for old, why in earlier]


def _struck(change: ProposedChange) -> list[Note]:
    memories = [chosen.memory for chosen in change.tasks if chosen.memory]
    notes = (note for memory in memories for note in from_memory.read(memory.task_id, memory.read()))
    return [note for note in notes if note.retired and is_reason(note.kind)]


def _earlier_rejections(relevance: RelevanceFilter, own: Iterable[Note]) -> list[MaskedNote]:
    reasons = [*relevance.notes_on_files(), *relevance.notes_on_subject()]
    reasons += [Relevant(note, f"tried in {one.task_id}") for one in relevance.neighbours() for note in one.notes]
    said = {gist(note.text) for note in own}
    rejections = (one for one in reasons if one.note.kind == "rejected" and gist(one.note.text) not in said)
    return list(map(relevance.masked, unique(rejections, lambda one: gist(one.note.text))))
