"""Each ranking signal, where it alone decides the order."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.commands import search, why
from backlog_memory.recall import related
from backlog_memory.recall.why import WEIGHTS
from tests.samples import fill_memory, know
from tests.steps import change, done, lines, notes_for, origins

LATER = "2025-06-01 12:00"


def by_lines(repo):
    change(repo, "task-1: begin", {"a.py": lines("one", 30)})
    change(repo, "task-2: go on", {"a.py": lines("two", 3)})


def by_recency(repo):
    change(repo, "task-2: begin", {"a.py": lines("one", 10)})
    change(repo, "task-1: go on", {"a.py": lines("two", 9)})


def neck_and_neck(repo):
    """task-2 leads, by a hair."""
    change(repo, "task-1: begin", {"a.py": lines("one", 10)})
    change(repo, "task-2: go on", {"a.py": lines("two", 8)})


def by_citing(repo):
    neck_and_neck(repo)
    repo.task(1, "Done", body="Work on a.py.")


def by_notes(repo):
    neck_and_neck(repo)
    repo.cli("append", "1", "Constraint: one writer.", "--path", "a.py")


@pytest.mark.parametrize(
    ("signal", "arrange"), [("lines", by_lines), ("recency", by_recency), ("cited", by_citing), ("notes", by_notes)]
)
def test_each_signal_of_why_can_decide(bare, monkeypatch, signal, arrange):
    def order():
        return [entry.task_id for entry in why.why(Project(bare.backlog), "a.py").entries]

    done(bare, 1)
    done(bare, 2)
    arrange(bare)
    assert order() == ["task-1", "task-2"]
    monkeypatch.setitem(WEIGHTS, signal, 0)
    assert order() == ["task-2", "task-1"]


def test_a_task_leads_a_bare_commit_that_wrote_a_little_more(bare):
    done(bare, 1)
    change(bare, "task-1: begin", {"a.py": lines("one", 8)})
    stray = change(bare, "Tidy", {"a.py": lines("two", 10)})
    assert origins(bare, "a.py") == ["task-1", stray]


def test_work_that_gives_a_reason_leads_a_commit_that_gives_none(bare):
    bare.task(1, "In Progress")
    writer = change(bare, "Step", {"a.py": lines("one", 50)})
    bare.cli("append", "1", "The limit in `a.py` is per key.")
    assert (origins(bare, "a.py"), origins(bare, "a.py:1")) == (["task-1", writer], [writer, "task-1"])


@pytest.mark.parametrize(
    ("signal", "ours", "first", "second"),
    [
        ("links", {"extra": "dependencies: [task-2]\n"}, {}, {}),
        ("backlinks", {}, {}, {"extra": "dependencies: [task-9]\n"}),
        ("words", {"body": "Throttle."}, {}, {"body": "Throttle."}),
        ("pairs", {"body": "Token bucket."}, {"body": "Bucket token."}, {"body": "Token bucket."}),
        ("files", {"extra": "modified_files: [a.py]\n"}, {}, {"extra": "modified_files: [a.py]\n"}),
        ("labels", {"extra": "labels: [api]\n"}, {}, {"extra": "labels: [api]\n"}),
        ("recency", {}, {"created": "2020-01-01 10:00"}, {"created": "2020-01-01 10:10"}),
        ("opener", {}, {"created": "2025-06-01 11:10"}, {"created": "2025-06-01 11:00"}),
    ],
)
def test_each_signal_of_related_can_decide(bare, monkeypatch, signal, ours, first, second):
    def order():
        return [hit["task_id"] for hit in search.related(Project(bare.backlog), "9") if hit["task_id"] < "task-3"]

    # Both are older than anything that time could tell apart, unless the row dates them.
    for number, options in ((1, first), (2, second)):
        bare.task(number, "Done", f"Alpha{number}", **{"created": "2020-01-01 10:00", "body": "Beta."} | options)
    for number in range(3, 8):
        bare.task(number, "Done", f"Gamma{number}", created="2024-01-01 10:00" if signal != "opener" else "2019-01-01")
    bare.task(9, "In Progress", "Delta", created=LATER, **ours)
    if signal not in ("recency", "opener"):
        monkeypatch.setitem(related.WEIGHTS, "recency", 0)
    assert order() == ["task-2", "task-1"]
    monkeypatch.setitem(related.WEIGHTS, signal, 0)
    assert order() == ["task-1", "task-2"]


def test_a_word_in_a_title_outweighs_one_in_a_body(bare):
    bare.task(1, "Done", "Other fruit", body="Pears here.")
    bare.task(2, "Done", "Pears here", body="Other fruit.")
    assert [hit["task_id"] for hit in bare.json("search", "pears", "--all")] == ["task-2", "task-1"]


def test_a_file_that_matches_leads_a_commit_that_does(bare):
    commit = change(bare, "Pears\n\nLimit: pears", {})
    fill_memory(bare, 1, Notes=["Some pears, among many other things."])
    assert [hit["task_id"] for hit in bare.json("search", "pears")] == ["task-1", commit]


def test_of_two_notes_on_a_file_the_later_leads(bare):
    for name in ("old", "new"):
        change(bare, f"Step\n\nDecision: {name}", {"a.py": lines(name, 3)})
    assert notes_for(bare, "a.py") == ["new", "old"]


def test_a_note_that_cites_the_file_leads_one_for_its_folder(bare):
    change(bare, "Step", {"src/a.py": "pass\n"})
    know(bare, "all", "lesson", "paths: [src/]")
    know(bare, "one", "lesson", body="See src/a.py.")
    assert notes_for(bare, "src/a.py") == ["One: See src/a.py.", "All: Text."]


def test_a_constraint_leads_a_later_decision(bare):
    change(bare, "Step\n\nLimit: old", {"a.py": lines("one", 3)})
    for number in range(8):
        change(bare, "Step\n\nDecision: new" if number == 7 else "Step", {"a.py": lines(f"n{number}", 1)})
    assert notes_for(bare, "a.py") == ["old", "new"]
