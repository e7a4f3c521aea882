"""What a commit does to the index and to the work tree, without the hooks around it."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.lifecycle import commit, pending
from backlog_memory.memory import header
from tests.scratch import ACTIVE, ARCHIVED, CLASH, memory_text

TEXT = memory_text(body="## Notes\n\n- One.\n")
MORE = TEXT + "- Two.\n"
CONFLICT = MORE + CLASH


def begin(repo, status, text=TEXT):
    repo.task(1, status)
    if text:
        repo.write(ARCHIVED if status == "Done" else ACTIVE, text)
    repo.commit()
    return Project(repo.backlog)


def before_commit(project, *, moves=True, stamp=True):
    return [one.action for one in commit.before_commit(project, project.repo.staged(), moves=moves, stamp=stamp)]


def files(repo):
    """The memories in the index, and those in the work tree."""
    on_disk = [path.relative_to(repo.root).as_posix() for path in repo.backlog.glob("memory/**/task-*.md")]
    return repo.git("ls-files", "backlog/memory/*task-*").stdout.split(), on_disk


@pytest.mark.parametrize(
    ("before", "staged", "saved", "actions", "expected"),
    [
        ("To Do", "In Progress", None, ["create"], ([ACTIVE], [ACTIVE])),
        ("To Do", "In Progress", "To Do", ["create"], ([ACTIVE], [ACTIVE])),
        ("To Do", "Done", None, [], ([], [])),
        ("In Progress", "Done", None, ["archive"], ([ARCHIVED], [ARCHIVED])),
        ("In Progress", "Done", "In Progress", ["archive"], ([ARCHIVED], [ACTIVE])),
        ("In Progress", "To Do", "Done", [], ([ACTIVE], [ARCHIVED])),
        ("In Progress", "Archived", None, ["remove"], ([], [])),
        ("Done", "To Do", None, ["restore"], ([ACTIVE], [ACTIVE])),
    ],
)
def test_the_index_and_the_work_tree_each_follow_their_own_task(bare, before, staged, saved, actions, expected):
    project = begin(bare, before, None if before == "To Do" else TEXT)
    bare.task(1, staged)
    bare.git("add", "-A")
    bare.task(1, saved or staged)
    assert (before_commit(project), files(bare)) == (actions, expected)


@pytest.mark.parametrize(("status", "is_staged"), [("To Do", False), ("In Progress", True), ("Done", True)])
def test_a_memory_that_was_never_added_goes_along_unless_its_task_is_waiting(bare, status, is_staged):
    project = begin(bare, "To Do", None)
    bare.task(1, status, body="Other words.")
    bare.git("add", "-A")
    bare.write(ACTIVE, TEXT)
    before_commit(project)
    assert bool(files(bare)[0]) == is_staged


@pytest.mark.parametrize(
    ("status", "is_written_in", "is_kept"), [("To Do", False, False), ("To Do", True, True), ("Done", False, True)]
)
def test_what_a_rejected_commit_made_is_taken_back_with_its_cause(bare, status, is_written_in, is_kept):
    project = begin(bare, "To Do", None)
    bare.task(1, "In Progress")
    bare.git("add", "-A")
    before_commit(project)
    bare.add(ACTIVE, "- Mine.\n" * is_written_in)
    bare.git("add", bare.task(1, status))
    before_commit(project)
    assert [bool(paths) for paths in files(bare)] == [is_kept, is_kept]


@pytest.mark.parametrize(
    ("text", "stamp", "setting", "is_stamped"),
    [
        (MORE, True, "", True),
        (MORE, False, "", False),
        (MORE, True, "stamp: false\n", False),
        (TEXT + "\n", True, "", False),
        (CONFLICT, True, "", False),
    ],
)
def test_which_edits_are_stamped(bare, text, stamp, setting, is_stamped):
    bare.settings(setting)
    project = begin(bare, "In Progress")
    bare.write(ACTIVE, text)
    bare.git("add", "-A")
    missed = commit.missed_stamps(project, project.repo.staged())
    before_commit(project, stamp=stamp)
    assert [one != text for one in (bare.committed(ACTIVE, ""), bare.read(ACTIVE))] == [is_stamped, is_stamped]
    assert missed == ({"task-1"} if text == MORE and not setting else set())


def test_an_edit_that_came_with_a_new_stamp_has_missed_none(bare):
    project = begin(bare, "In Progress")
    bare.write(ACTIVE, header.stamped(MORE, "2025-02-01T00:00:00Z"))
    bare.git("add", "-A")
    assert commit.missed_stamps(project, project.repo.staged()) == set()


@pytest.mark.parametrize(
    ("before", "after", "own", "eager", "actions", "on_disk"),
    [
        ("In Progress", "Done", False, False, ["archive"], [ACTIVE]),
        ("In Progress", "Done", False, True, ["archive"], [ARCHIVED]),
        ("In Progress", "To Do", True, False, [], [ACTIVE]),
        ("To Do", "In Progress", True, False, ["create"], []),
        ("To Do", "In Progress", False, False, [], []),
    ],
)
def test_what_a_commit_without_our_hook_leaves_for_the_next(bare, before, after, own, eager, actions, on_disk):
    project = begin(bare, before, None if before == "To Do" else TEXT)
    bare.task(1, after)
    bare.commit()
    left = commit.defer(project, project.repo.between("HEAD"), own=own, eager=eager)
    assert ([one.action for one in left], files(bare)[1]) == (actions, on_disk)
    assert (pending.exists(project, "pending"), before_commit(project)) == (bool(actions), actions)


@pytest.mark.parametrize(
    ("before", "after", "path", "expected"),
    [
        ("To Do", "In Progress", None, ([ACTIVE], [ACTIVE])),
        ("To Do", "In Progress", ACTIVE, ([ACTIVE], [ACTIVE])),
        ("To Do", "In Progress", ARCHIVED, ([], [ARCHIVED])),
        ("In Progress", "Done", None, ([ACTIVE], [ACTIVE])),
    ],
)
def test_inside_a_runner_a_memory_is_made_and_none_is_moved(bare, before, after, path, expected):
    project = begin(bare, before, None if before == "To Do" else TEXT)
    bare.git("add", bare.task(1, after))
    if path:
        bare.write(path, TEXT)
    commit.inside_runner(project, project.repo.staged())
    assert (files(bare), pending.load(project, "pending").keys) == (expected, {"task-1"})


def test_the_half_of_a_move_that_is_not_staged_goes_along(bare):
    project = begin(bare, "To Do", TEXT)
    bare.git("rm", "-q", ACTIVE)
    bare.write(ARCHIVED, header.parked(TEXT, "To Do"))
    assert (before_commit(project), files(bare)) == (["create"], ([ARCHIVED], [ARCHIVED]))


@pytest.mark.parametrize("status", ["Done", "Archived"])
def test_a_rejected_commit_that_closed_a_task_is_undone_when_the_task_is_changed_back(bare, status):
    project = begin(bare, "To Do", text := TEXT + "- Lesson: Count first.\n")
    for now in (status, "To Do"):
        bare.git("add", bare.task(1, now))
        before_commit(project)
    assert (bare.status(), bare.read(ACTIVE)) == ([], text)


def test_a_branch_leaves_the_stamp_of_a_memory_that_the_trunk_has(bare):
    project = begin(bare, "In Progress")
    bare.git("switch", "-qc", "side")
    bare.write(ACTIVE, MORE)
    bare.git("add", "-A")
    before_commit(project)
    assert bare.read(ACTIVE) == MORE


def test_a_file_in_conflict_is_not_staged_for_a_task_that_starts(bare):
    project = begin(bare, "To Do", None)
    bare.git("add", bare.task(1, "In Progress"))
    bare.write(ACTIVE, CONFLICT)
    assert (before_commit(project), files(bare)) == ([], ([], [ACTIVE]))
