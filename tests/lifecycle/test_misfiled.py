"""Finding the entries that a merge without our driver put into another task's file, and putting them back."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.lifecycle import misfiled
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory.entries import entries_of
from tests.scratch import ACTIVE, ARCHIVED, CLASH, memory_text

SECOND, STRAY = "backlog/memory/task-2.md", "- Only of one.\n"


def text(number, *notes):
    return memory_text(number, "## Notes\n\n" + "".join(notes))


def merged(repo, result, *, side=None):
    """A side adds a note to task 1, while main finishes that and starts task 2. Their merge has these files."""

    def commit(files):
        for path, content in files.items():
            repo.write(path, content) if content else repo.remove(path)
        repo.commit()

    repo.task(1, "In Progress")
    commit({ACTIVE: text(1, "- First.\n")})
    repo.git("switch", "-qc", "side")
    commit({ACTIVE: text(1, "- First.\n", STRAY)} | (side or {}))
    repo.git("switch", "-q", "main")
    repo.task(1, "Done")
    repo.task(2, "In Progress")
    commit({ACTIVE: None, ARCHIVED: text(1, "- First.\n"), SECOND: text(2, "- Second.\n")})
    repo.git("merge", "-q", "-s", "ours", "--no-commit", "side")
    commit(result)
    return repo


def strays(repo, search=misfiled.find):
    return [(one.place.id, one.entry.text, one.task.id) for one in search(Memories(Project(repo.backlog)))]


def notes(repo, path):
    return [entry.text for entry in entries_of(repo.read(path))]


CARRIED = {SECOND: text(2, "- Second.\n", STRAY)}
FOUND = [("task-2", "Only of one.", "task-1")]


@pytest.mark.parametrize(
    ("result", "side", "expected"),
    [
        (CARRIED, None, FOUND),
        ({ARCHIVED: text(1, "- First.\n", STRAY)}, None, []),
        (CARRIED | {ARCHIVED: text(1, "- First.\n", STRAY)}, None, []),
        ({SECOND: text(2, "- Second.\n", "- Only of one. And two.\n")}, None, []),
        (CARRIED, CARRIED, []),
        ({SECOND: text(1, STRAY).replace("task-1", "task-2")}, None, []),
    ],
    ids=["carried", "merged well", "in both", "only alike", "written there too", "the same task"],
)
def test_what_counts_as_carried(bare, result, side, expected):
    merged(bare, result, side=side)
    assert strays(bare) == strays(bare, misfiled.recent) == strays(bare, misfiled.suspected) == expected


@pytest.mark.parametrize("now", [text(2, "- Second.\n"), CARRIED[SECOND] + CLASH])
def test_an_entry_that_is_gone_or_in_a_file_in_conflict_is_left_alone(bare, now):
    merged(bare, CARRIED).write(SECOND, now)
    assert strays(bare) == []


def test_each_memory_reads_as_it_will_once_the_entry_is_back(bare):
    memories = Memories(Project(merged(bare, CARRIED).backlog))
    foreseen = [misfiled.as_put_back(one, misfiled.find(memories)) for one in memories.all()]
    misfiled.repair(memories)
    assert foreseen == [bare.read(ARCHIVED), bare.read(SECOND)]
    assert (notes(bare, ARCHIVED), notes(bare, SECOND), strays(bare)) == (["First.", "Only of one."], ["Second."], [])


def test_a_task_that_has_no_memory_left_gets_one_for_its_entry(bare):
    memories = Memories(Project(merged(bare, CARRIED).backlog))
    bare.remove(ARCHIVED)
    misfiled.repair(memories)
    assert "Only of one." in Memories(memories.project).find("task-1").read() and notes(bare, SECOND) == ["Second."]


def test_a_search_that_found_nothing_is_repeated_only_by_whoever_waits_and_at_another_commit(bare):
    bare.write(SECOND, text(2))
    bare.commit()
    assert strays(bare, misfiled.recent) == []
    bare.remove(SECOND)
    merged(bare, CARRIED)
    assert [strays(bare, one) for one in (misfiled.suspected, misfiled.recent, misfiled.suspected)] == [
        [],
        FOUND,
        FOUND,
    ]


def test_a_commit_puts_an_entry_back_in_the_index_and_leaves_an_unstaged_note_unstaged(bare):
    merged(bare, CARRIED).add(SECOND, "- Unstaged.\n")
    project = Project(bare.backlog)
    assert len(misfiled.put_back_in_commit(project, project.repo)) == 1
    assert (bare.committed(SECOND, ""), notes(bare, SECOND)) == (text(2, "- Second.\n"), ["Second.", "Unstaged."])
    assert STRAY in bare.committed(ARCHIVED, "")


def test_an_entry_that_a_person_took_out_of_its_first_memory_stays(bare):
    merged(bare, CARRIED | {ARCHIVED: text(1, "- First.\n", STRAY)})
    bare.write(ARCHIVED, text(1, "- First.\n"))
    bare.commit()
    assert strays(bare) == []


def test_of_two_memories_that_union_joined_the_renumbered_tasks_entries_are_misfiled(bare):
    other = text(1, STRAY).replace("Job 1", "Job 2").replace("10:01", "10:02")
    for number in (1, 2):
        bare.task(number, "In Progress")
    for version in (other, text(1, "- First.\n")):
        bare.write(ACTIVE, version)
        bare.commit()
    own = "**Task**: Job 1\n**Task Created**: 2025-01-01 10:01\n"
    bare.write(ACTIVE, other.replace("**Task**:", f"{own}**Task**:") + "- First.\n")
    assert strays(bare) == [("task-1", "Only of one.", "task-2")]
    misfiled.repair(memories := Memories(Project(bare.backlog)))
    assert notes(bare, ACTIVE) == ["First."] and STRAY in Memories(memories.project).find("task-2").read()
