"""Where a task's memory is, in what state, and when it last changed."""

import os

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import header
from tests.scratch import ACTIVE, ARCHIVED, CLASH, memory_text

STAMP, COMMITTED, SAVED = "2025-01-02T00:00:00Z", "2025-03-01T00:00:00Z", "2025-05-01T00:00:00Z"
TEXT = memory_text(body="## Notes\n\n- One.\n")
PARKED = header.parked(TEXT, "In Progress")
CONFLICT = TEXT + CLASH


@pytest.mark.parametrize(
    ("task", "files", "expected"),
    [
        ((1, "In Progress"), {ACTIVE: TEXT}, ("task-1", "active", ACTIVE)),
        ((1, "To Do"), {ARCHIVED: TEXT}, ("task-1", "active", ARCHIVED)),
        ((1, "Done"), {ACTIVE: TEXT}, ("task-1", "closed", ACTIVE)),
        ((1, "In Progress"), {ARCHIVED: PARKED}, ("task-1", "parked", ARCHIVED)),
        ((1, "In Progress"), {ACTIVE: TEXT, ARCHIVED: PARKED}, ("task-1", "active", ACTIVE)),
        ((1, "In Progress"), {ACTIVE: TEXT, ARCHIVED: CONFLICT}, ("task-1", "active", ARCHIVED)),
        ((1, "Odd"), {ACTIVE: TEXT}, ("task-1", "active", ACTIVE)),
        ((1, "Odd"), {ARCHIVED: TEXT}, ("task-1", "parked", ARCHIVED)),
        ((2, "Done"), {ACTIVE: TEXT}, ("task-1", "active", ACTIVE)),
        ((2, "Done"), {ARCHIVED: TEXT}, ("task-1", "closed", ARCHIVED)),
        ((61, "In Progress", "Job 1"), {ACTIVE: TEXT}, ("task-61", "active", ACTIVE)),
        ((61, "In Progress", "Job 1"), {ARCHIVED: TEXT}, ("task-61", "active", ARCHIVED)),
        ((61, "Done", "Job 1"), {ARCHIVED: TEXT}, ("task-61", "closed", ARCHIVED)),
        ((1, "Archived"), {ACTIVE: TEXT}, None),
    ],
)
def test_each_way_to_look_finds_the_same_memory(bare, task, files, expected):
    bare.task(*task)
    for path, text in files.items():
        bare.write(path, text)

    def found(look):
        memories = filter(None, look(Memories(Project(bare.backlog))))
        return [(one.task_id, one.state, f"backlog/{one.file.place.path}") for one in memories]

    listed = [expected] if expected else []
    assert found(Memories.all) == found(lambda it: [it.find("task-1"), it.find("task-61")]) == listed
    assert found(Memories.active) == [one for one in listed if one[1] == "active"]


@pytest.mark.parametrize(
    ("stamp", "committed", "saved", "expected"),
    [
        (None, TEXT + "- Two.\n", None, COMMITTED),
        (None, TEXT + "- Two.\n", TEXT + "- Three.\n", SAVED),
        (None, TEXT + "- Two.\n", TEXT + "- Two.\n\n", COMMITTED),
        (None, TEXT + "\n", None, STAMP),
        (None, header.stamped(TEXT, "2025-02-01T00:00:00Z") + "- Two.\n", None, "2025-02-01T00:00:00Z"),
        ("true", TEXT + "- Two.\n", None, STAMP),
        ("false", TEXT + "\n", None, COMMITTED),
        ("false", TEXT + "\n", TEXT, SAVED),
        (None, TEXT.replace(f"**Last Updated**: {STAMP}\n", ""), None, COMMITTED),
    ],
)
def test_when_a_memory_last_changed(bare, stamp, committed, saved, expected):
    bare.task(1, "In Progress")
    bare.settings(f"stamp: {stamp}\n" if stamp else "")
    for text, date in ((TEXT, STAMP), (committed, COMMITTED)):
        bare.write(ACTIVE, text)
        bare.commit(GIT_COMMITTER_DATE=date)
    bare.write(ACTIVE, saved or committed)
    os.utime(bare.root / ACTIVE, (clock.parse(SAVED),) * 2)
    memories = Memories(Project(bare.backlog))
    assert memories.updated(memories.find("task-1")) == expected


def test_an_edit_that_is_moved_and_not_committed_counts_as_a_change(bare):
    bare.task(1, "Done")
    bare.write(ACTIVE, TEXT)
    bare.commit(GIT_COMMITTER_DATE=STAMP)
    bare.remove(ACTIVE)
    memories = Memories(Project(bare.backlog))
    for text, expected in ((TEXT, STAMP), (TEXT + "- Two.\n", SAVED)):
        bare.write(ARCHIVED, text)
        os.utime(bare.root / ARCHIVED, (clock.parse(SAVED),) * 2)
        assert memories.updated(memories.find("task-1")) == expected


def test_an_old_memory_is_dated_by_its_own_commits_after_a_new_one_was(bare):
    for text, date in ((TEXT, STAMP), (TEXT + "- Two.\n", COMMITTED)):
        bare.write(ACTIVE, text)
        bare.commit(GIT_COMMITTER_DATE=date)
    bare.write("backlog/memory/task-2.md", memory_text(2, updated=(now := clock.iso())))
    memories = Memories(Project(bare.backlog))
    assert [memories.updated(memories.find(key)) for key in ("task-2", "task-1")] == [now, COMMITTED]
