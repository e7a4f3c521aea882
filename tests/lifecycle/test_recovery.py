"""Which earlier memory and which wiped notes come back, and which local copies are let go."""

import time

import pytest

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import NotFoundError, RefusedError
from backlog_memory.commands import lifecycle
from backlog_memory.lifecycle import recovery
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import header, store
from tests.scratch import ACTIVE, ARCHIVED, CLASH, memory_text

NOTE = "- 2025-01-03 10:00 - Retry with a jittered delay."
TEXT, EMPTY = memory_text(1, f"## Notes\n\n{NOTE}\n"), memory_text()
UNDATED = TEXT.replace("**Task Created**: 2025-01-01 10:01\n", "")
CONFLICT = TEXT + CLASH


def earlier(repo, key="task-1"):
    project = Project(repo.backlog)
    catalog = Catalog(project.tree)
    return recovery.MemoryRecovery(project, catalog).earlier(key, catalog.find(key))


def journal(repo, text=TEXT, task_id="task-1"):
    store.add_to_journal(Project(repo.backlog), task_id, header.read(text), [("Notes", NOTE)])


@pytest.mark.parametrize(
    ("task", "trashed", "is_back"),
    [
        ((1, "Done"), ("task-1", TEXT, "removed"), True),
        ((1, "Done"), ("task-1", TEXT, "deleted"), True),
        ((1, "Done"), ("task-1", TEXT, "cleared"), False),
        ((1, "Done"), ("task-1", CONFLICT, "removed"), False),
        ((1, "Done", "Renamed"), ("task-1", TEXT, "removed"), True),
        ((1, "Done", "Renamed"), ("task-1", UNDATED, "removed"), True),
        ((1, "Done"), ("task-61", TEXT.replace("task-1", "task-61"), "removed"), True),
        ((1, "Done"), ("task-2", memory_text(2), "removed"), False),
        ((1, "Done"), ("task-1", memory_text(title="Gone").replace("10:01", "09:00"), "removed"), False),
        ((2, "Done"), ("task-1", TEXT, "removed"), True),
        ((2, "Done"), ("task-3", memory_text(3), "removed"), False),
    ],
)
def test_what_comes_back_from_the_trash(bare, task, trashed, is_back):
    bare.task(*task)
    store.put_in_trash(Project(bare.backlog), *trashed)
    assert earlier(bare) == (trashed[1] if is_back else None)


@pytest.mark.parametrize(("title", "is_back"), [("Job 1", True), ("Renamed", False)])
def test_where_an_id_was_reused_an_undated_memory_needs_the_title(bare, title, is_back):
    bare.task(1, "Done", "Older", folder="archive/tasks")
    bare.task(1, "Done", title)
    store.put_in_trash(Project(bare.backlog), "task-1", UNDATED)
    assert (earlier(bare) == UNDATED) == is_back


@pytest.mark.parametrize(("stamp", "source"), [("2025-01-01T00:00:00Z", "git"), ("2025-02-01T00:00:00Z", "trash")])
@pytest.mark.parametrize("is_removal_committed", [False, True])
def test_the_copy_that_was_updated_last_comes_back(bare, stamp, source, is_removal_committed):
    bare.task(1, "Done")
    bare.write(ARCHIVED, TEXT)
    bare.commit()
    bare.remove(ARCHIVED)
    if is_removal_committed:
        bare.commit()
    store.put_in_trash(Project(bare.backlog), "task-1", trashed := memory_text(updated=stamp))
    assert earlier(bare) == {"git": TEXT, "trash": trashed}[source]


@pytest.mark.parametrize(
    ("trashed", "expected"),
    [([], False), ([(1, "deleted")], True), ([(2, "deleted")], False), ([(1, "deleted"), (1, "removed")], False)],
)
def test_only_the_latest_removal_says_whether_somebody_asked_for_it(bare, trashed, expected):
    for number, reason in trashed:
        store.put_in_trash(Project(bare.backlog), f"task-{number}", TEXT, reason)
    assert recovery.was_deleted_on_request(Project(bare.backlog), "task-1") == expected


@pytest.mark.parametrize(
    ("now", "is_lost"),
    [
        (TEXT, False),
        (EMPTY, True),
        (None, True),
        (TEXT.replace("a jittered", "a\n  jittered"), False),
        (TEXT.replace("- 2025", "- ~~2025").replace("delay.", "delay.~~"), False),
        (TEXT.replace("jittered", "jittery"), False),
        (TEXT.replace("jittered", "jittery").replace("10:00 -", "10:01 -"), True),
        (TEXT.replace("Retry with a jittered delay.", "Paint it blue."), True),
    ],
    ids=["there", "wiped", "no file", "rewrapped", "struck", "edited", "alike but later", "replaced"],
)
def test_when_a_note_of_the_journal_is_lost(bare, now, is_lost):
    bare.task(1, "In Progress")
    journal(bare)
    if now:
        bare.write(ACTIVE, now)
    project = Project(bare.backlog)
    assert recovery.all_lost(Memories(project)) == ({"task-1": 1} if is_lost else {})
    assert lifecycle.restore(project, "1")[1:] == (int(is_lost), is_lost)
    assert recovery.all_lost(Memories(project)) == {}


@pytest.mark.parametrize("kept_in", ["a commit", "the trash"])
def test_a_note_that_was_removed_on_purpose_is_not_lost(bare, kept_in):
    bare.task(1, "In Progress")
    journal(bare)
    if kept_in == "a commit":
        for text in (TEXT, EMPTY):
            bare.write(ACTIVE, text)
            bare.commit()
    else:
        store.put_in_trash(Project(bare.backlog), "task-1", TEXT, "deleted")
    assert recovery.all_lost(Memories(Project(bare.backlog))) == {}


@pytest.mark.parametrize(
    ("tasks", "lost"),
    [
        ([(61, "Job 1", "2025-01-01 10:01")], {"task-61": 1}),
        ([(1, "Renamed", "2025-01-01 10:01")], {"task-1": 1}),
        ([(1, "Another", "2025-06-01 10:00")], {}),
        ([], {"task-1": 1}),
    ],
    ids=["renumbered", "renamed", "reused", "gone"],
)
def test_a_lost_note_goes_with_its_task(bare, tasks, lost):
    for number, title, created in tasks:
        bare.task(number, "In Progress", title, created=created)
    journal(bare)
    project = Project(bare.backlog)
    rows = {key: recovery.lost_entries(project, Catalog(project.tree), key, "") for key in ("task-1", "task-61")}
    assert recovery.all_lost(Memories(project)) == {key: len(own) for key, own in rows.items() if own} == lost


@pytest.mark.parametrize(("days", "is_committed", "left"), [(400, True, 0), (400, False, 1), (0, True, 1)])
def test_a_local_copy_goes_once_it_is_old_and_in_git(bare, monkeypatch, days, is_committed, left):
    bare.write(ACTIVE, TEXT if is_committed else EMPTY)
    bare.commit()
    journal(bare)
    store.put_in_trash(project := Project(bare.backlog), "task-1", TEXT)
    later = time.time() + days * clock.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    recovery.prune(project)
    assert (len(store.journal_rows(project)), len(store.all_trash(project))) == (left, left)


@pytest.mark.parametrize(
    ("status", "before", "operation", "path", "parked"),
    [
        ("In Progress", ACTIVE, lifecycle.archive, ARCHIVED, "In Progress"),
        ("Done", ACTIVE, lifecycle.archive, ARCHIVED, None),
        ("In Progress", ARCHIVED, lifecycle.restore, ACTIVE, None),
        ("Done", ACTIVE, lifecycle.restore, ARCHIVED, None),
        ("In Progress", None, lifecycle.restore, ACTIVE, None),
        ("Done", None, lifecycle.restore, ARCHIVED, None),
        ("Archived", None, lifecycle.restore, ARCHIVED, "Archived"),
    ],
)
def test_where_archive_and_restore_put_a_memory(bare, status, before, operation, path, parked):
    bare.task(1, status)
    project = Project(bare.backlog)
    bare.write(before, TEXT) if before else store.put_in_trash(project, "task-1", TEXT)
    operation(project, "1")
    (file,) = project.memory_dir.rglob("task-*.md")
    assert (file, header.read(bare.read(path)).parked, NOTE in bare.read(path)) == (bare.root / path, parked, True)


def test_there_is_nothing_to_restore_and_a_conflict_is_not_archived(bare):
    bare.task(1, "In Progress")
    with pytest.raises(NotFoundError, match="Neither the trash nor git"):
        lifecycle.restore(Project(bare.backlog), "1")
    bare.write(ACTIVE, CONFLICT)
    with pytest.raises(RefusedError, match="in conflict"):
        lifecycle.archive(Project(bare.backlog), "1")
