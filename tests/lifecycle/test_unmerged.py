"""What `resolve` and the commit after a merge make of the conflicts that no driver sees."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.lifecycle import unmerged
from backlog_memory.memory import store
from backlog_memory.memory.entries import entries_of
from tests.scratch import memory_text

ACTIVE, ARCHIVED, TIP = "task-1.md", "archive/task-1.md", "knowledge/tip.md"
LONG = [f"Measurement {number} came out at {number * 37} milliseconds." for number in range(40)]


def text(*notes):
    return memory_text(1, "## Notes\n\n" + "".join(f"- {note}\n" for note in notes))


def conflict(repo, base, ours, theirs, status=None):
    """Merges two sides, each given as its memory files, of which None is deleted. Theirs may change the status."""

    def commit(files):
        for path, content in files.items():
            repo.write(f"backlog/memory/{path}", content) if content else repo.remove(f"backlog/memory/{path}")
        repo.commit()

    repo.task(1, "In Progress")
    commit(base)
    repo.git("switch", "-qc", "side")
    repo.task(1, status or "In Progress")
    commit(theirs)
    repo.git("switch", "-q", "main")
    commit(ours)
    repo.git("merge", "side", status=1)
    return Project(repo.backlog)


def staged(repo):
    """The short notes of each file in the index."""
    rows = map(str.split, repo.git("ls-files", "--stage", "backlog/memory").stdout.splitlines())
    texts = {path.partition("memory/")[2]: repo.committed(path, "") for *_, stage, path in rows if stage == "0"}
    return {path: sorted(one.text for one in entries_of(own) if one.text not in LONG) for path, own in texts.items()}


BASE, OURS = {ACTIVE: text("A.")}, {ACTIVE: text("A.", "Ours.")}
MOVED = {ACTIVE: None, ARCHIVED: text("A.", *LONG, "Theirs.")}


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "status", "outcomes", "expected"),
    [
        (BASE, OURS, {ACTIVE: text("A.", "Theirs.")}, None, [(ACTIVE, True)], {ACTIVE: ["A.", "Ours.", "Theirs."]}),
        (BASE, OURS, {ACTIVE: text("Theirs.")}, None, [(ACTIVE, True)], {ACTIVE: ["Ours.", "Theirs."]}),
        ({}, OURS, {ACTIVE: text("Theirs.")}, None, [(ACTIVE, True)], {ACTIVE: ["A.", "Ours.", "Theirs."]}),
        (BASE, OURS, MOVED, "Done", [(ARCHIVED, True)], {ARCHIVED: ["A.", "Ours.", "Theirs."]}),
        (BASE, OURS, {ACTIVE: None}, None, [(ACTIVE, True)], {ACTIVE: ["A.", "Ours."]}),
        (BASE, OURS, {ACTIVE: None}, "Archived", [(ACTIVE, True)], {}),
        (
            {ACTIVE: text("Wait for ten seconds.")},
            {ACTIVE: text("Wait for six seconds.")},
            {ACTIVE: text("Wait for two seconds.")},
            None,
            [(ACTIVE, False)],
            {},
        ),
        (
            {TIP: text("A.")},
            {TIP: text("A.", "B.")},
            {TIP: text("A.", "C.")},
            None,
            [(TIP, True)],
            {TIP: ["A.", "B.", "C."]},
        ),
        ({TIP: text("A.")}, {TIP: text("A.", "B.")}, {TIP: None}, None, [(TIP, False)], {}),
    ],
    ids=["added", "removed", "both new", "moved", "deleted", "retired", "clash", "knowledge", "knowledge deleted"],
)
def test_what_resolve_stages(bare, base, ours, theirs, status, outcomes, expected):
    found = unmerged.resolve(conflict(bare, base, ours, theirs, status))
    assert ([(one.path.removeprefix("memory/"), one.settled) for one in found], staged(bare)) == (outcomes, expected)


@pytest.mark.parametrize(
    ("edited", "expected"),
    [(text("A.", "By hand."), ["A.", "By hand."]), (OURS[ACTIVE], ["A.", "Ours.", "Theirs."])],
    ids=["settled", "one side taken"],
)
def test_what_somebody_has_written_since_git_stopped_counts(bare, edited, expected):
    project = conflict(bare, BASE, OURS, {ACTIVE: text("A.", "Theirs.")})
    bare.write(f"backlog/memory/{ACTIVE}", edited)
    unmerged.resolve(project)
    assert staged(bare) == {ACTIVE: expected}


@pytest.mark.parametrize(
    ("deleted", "rescued", "expected", "trashed"),
    [
        ([ACTIVE], [(ARCHIVED, 1)], {ARCHIVED: ["A.", "Ours.", "Theirs."]}, 0),
        ([ARCHIVED], [(ACTIVE, 41)], {ACTIVE: ["A.", "Ours.", "Theirs."]}, 0),
        ([], [], {ACTIVE: ["A.", "Ours."], ARCHIVED: ["A.", "Theirs."]}, 0),
        ([ACTIVE, ARCHIVED], [], {}, 2),
    ],
)
def test_the_new_entries_of_a_copy_that_was_deleted_in_a_conflict_are_kept_once(
    bare, deleted, rescued, expected, trashed
):
    project = conflict(bare, BASE, OURS, MOVED, "Done")
    for path in deleted:
        bare.git("rm", "-qf", f"backlog/memory/{path}")
    bare.git("add", "-A")
    assert [(path.removeprefix("memory/"), count) for path, count in unmerged.rescue(project)] == rescued
    assert (unmerged.rescue(project), staged(bare), len(store.all_trash(project))) == ([], expected, trashed)


def test_an_unstaged_note_in_the_moved_copy_stays_unstaged(bare):
    project = conflict(bare, BASE, OURS, MOVED, "Done")
    bare.add(f"backlog/memory/{ARCHIVED}", "- Unstaged.\n")
    assert [one.detail for one in unmerged.resolve(project)] == ["merged and staged"]
    assert staged(bare) == {ARCHIVED: ["A.", "Ours.", "Theirs."]}
    assert all(note in bare.read(f"backlog/memory/{ARCHIVED}") for note in ("Unstaged.", "Ours."))


def test_a_note_that_one_side_deleted_is_not_rescued_from_the_others_copy(bare):
    project = conflict(bare, BASE, OURS, {ACTIVE: None, ARCHIVED: text(*LONG)}, "Done")
    bare.git("rm", "-qf", f"backlog/memory/{ACTIVE}")
    unmerged.rescue(project)
    assert staged(bare) == {ARCHIVED: ["Ours."]}


@pytest.mark.parametrize(("number", "path"), [(7, "task-7.md"), (8, "task-8.md")])
def test_a_memory_with_no_task_goes_by_the_id_in_its_header(bare, number, path):
    ours, theirs = ({"task-7.md": memory_text(number, f"## Notes\n\n- {note}\n")} for note in "BC")
    unmerged.resolve(conflict(bare, {}, ours, theirs))
    assert staged(bare) == {path: ["B", "C"]}


def test_two_tasks_with_one_id_keep_a_memory_each(bare):
    other = memory_text(1, "## Notes\n\n- Theirs.\n", title="Ship").replace("10:01", "12:00")
    bare.task(1, "In Progress", "Ship", created="2025-01-01 12:00")
    outcomes = unmerged.resolve(conflict(bare, {}, OURS, {ACTIVE: other}))
    assert ["two tasks have the id task-1" in one.detail for one in outcomes] == [True, True]
    assert sorted(staged(bare).values()) == [["A.", "Ours."], ["Theirs."]]
