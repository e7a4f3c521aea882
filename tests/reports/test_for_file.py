"""The notes about a file, for somebody who asks and for a hook."""

import pytest

from backlog_memory.recall.about import NoteFinder, Target
from backlog_memory.reports import for_file
from tests.recall.sides import DB, decide, plan, work, worktree
from tests.samples import CAUSE
from tests.steps import ask, change, code


@pytest.mark.parametrize(
    ("is_asked", "spans", "budget", "has_guess"),
    [
        (True, (), None, True),
        (True, (), 40, False),
        (False, (), None, False),
        (False, ((1, 80),), None, True),
        (False, ((1, 81),), None, False),
    ],
)
def test_when_a_guess_follows_the_written_notes(bare, is_asked, spans, budget, has_guess):
    change(bare, f"Parse\n\n{CAUSE}", {"app.py": code("parse", 9)})
    change(bare, "Bill\n\nLimit: cents", {"app.py": code("bill", 90)})
    targets = [Target("app.py", spans)]
    found = ask(bare, lambda index: for_file.notes_for(NoteFinder(index, is_asked=is_asked), targets, budget))
    assert [one.note.inferred for one in found] == [False, *[True] * has_guess]


@pytest.mark.parametrize(("budget", "shown", "omitted"), [(2000, 3, 0), (260, 1, 1), (100, 0, 2)])
def test_only_the_written_notes_that_find_no_room_are_counted(bare, budget, shown, omitted):
    limits = "\n".join(f"Limit: {word} {'and so on ' * 5}" for word in ("cents", "euros"))
    change(bare, f"Parse\n\n{CAUSE}\n\n{limits}", {"app.py": code("parse", 9)})

    def render(index):
        found = for_file.notes_for(NoteFinder(index, is_asked=True), [Target("app.py")])
        return for_file.render(index, ["app.py"], found, budget=budget)

    page = ask(bare, render)
    assert (len(page.notes), page.omitted, "No room" in page.text) == (shown, omitted, bool(omitted))
    assert len(page.text.encode()) <= budget


@pytest.mark.parametrize(
    ("branch", "decisions", "expected"),
    [
        ("pool", ["See `src/db.py`."], "in another worktree, on the branch `pool`."),
        ("", ["See `src/db.py`."], "in another worktree, on a detached HEAD."),
        ("pool", ["See `src/db.py`.", "Blue."], "`pool`. backlog-memory's `elsewhere PATH` has more of its notes."),
    ],
)
def test_an_overlap_says_where_the_work_is_and_whether_it_has_more_to_tell(bare, branch, decisions, expected):
    side = worktree(plan(bare), branch)
    work(side)
    decide(side, *decisions)
    who, _ = ask(bare, lambda index: for_file.overlaps_about(index.project, [DB]))
    assert who.text.endswith(f"{expected} [{who.ref}]\n")
