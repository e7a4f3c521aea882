"""Reviewing a change from start to end."""

from collections.abc import Iterator, Sequence

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base.deadline import Deadline
from backlog_memory.git import refs
from backlog_memory.git.repo import require_repo
from backlog_memory.history import diffs
from backlog_memory.notes.links import Link
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import DOC, source_of
from backlog_memory.recall.about import Finder, Found
from backlog_memory.recall.shown import Outlet
from backlog_memory.review import before, findings, report
from backlog_memory.review.diff import Diff
from backlog_memory.review.findings import Finding
from backlog_memory.review.report import MAX_SHOWN, Report
from backlog_memory.review.rewrites import rewrites_of


def review(current: Project, diff: Diff, limit: int = MAX_SHOWN, deadline: Deadline | None = None) -> Report:
    """Hold a change against the notes from before it. Raises TooSlowError if the history is not read in time."""
    if not (diff.base and (diff.changes or diff.commits)):
        return Report()
    documents = before.since(current, diff.base)
    project = before.project_at(current, diff.base, documents)
    code = [change for change in diff.changes if not project.is_in_backlog(change.path)]
    changed = rewrites_of(list(diffs.with_renames(diffs.read(require_repo(project.repo), code))))

    def question(opened: index.Index) -> Report:
        before.rewind(opened, documents)
        finder = Finder(opened, is_asked=False)
        found = findings.find(finder, changed, [commit.subject for commit in diff.commits])
        found = _with_endings(finder, found, list(before.ended_by(opened, diff)), before.deleted_by(opened, diff))
        outlet, fails = Outlet(opened), any(one.fails_check for one in found)
        items = [report.item_of(opened, outlet, one) for one in found[:limit]]
        return Report(items, len(found[limit:]), fails, list(map(outlet.text, _unread(opened))))

    return index.query(project, question, deadline, as_of=diff.base)


def _with_endings(finder: Finder, found: list[Finding], links: Sequence[Link], deleted: list[Note]) -> list[Finding]:
    """Put `ends` in place of the findings whose notes the change ends. Deleting a note excuses nothing."""
    states, listed = finder.states, {one.note for one in found}
    named = finder.holding(note for link in links for note in states.named_by(link))
    ended = {note: None for note in (*named, *listed) if any(states.ends(link, note) for link in links)}
    told = [
        note for note in (*ended, *(one for one in finder.holding(deleted) if one not in listed)) if note.is_binding
    ]
    for note in told:
        places = finder.places.of(note).items()
        here = next((Found(note, *place) for place in places), findings.anywhere(note, ""))
        found.append(Finding(here.path or finder.index.origin_of(note), (), "ends", here))
    return findings.by_importance(one for one in found if one.relation == "ends" or one.note not in ended)


def _unread(opened: index.Index) -> Iterator[str]:
    """Name whatever may hold a note about the change, and could not be read."""
    repo, fetch = require_repo(opened.project.repo), "Clone without `--filter`, or fetch what is missing."
    if refs.shallow_ends(repo):
        yield (
            "This is a shallow clone, so the reasons in older commits could not be seen. Fetch the whole history: "
            "`git fetch --unshallow`, or `fetch-depth: 0` in a workflow."
        )
    if opened.commits.lacked_trees:
        yield f"This partial clone lacks the files of older commits, so their reasons could not be placed. {fetch}"
    elif paths := sorted(path or "other files" for path in opened.tracer.failures):
        yield f"The history of {', '.join(paths)} could not be read, as happens in a partial clone. {fetch}"
    for path, reason in (*opened.documents.problems(invalid=True), *opened.documents.problems(invalid=False)):
        if source_of(path) is not DOC:
            yield f"The notes in {opened.project.display(path)} could not be read: {reason.rstrip('.')}."
