"""What a review finds in a change, and at which lines."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.commands.review import review
from backlog_memory.history import diffs
from backlog_memory.recall.about import NoteFinder
from backlog_memory.reports import findings, review_text
from tests.samples import CAUSE, fill_memory, know
from tests.steps import ask, change, code, items_of, revert, rewrite

PARSE, GUARD, CACHE = code("parse", 10), code("guard", 4), code("cache", 8)


def found(repo, *arguments):
    """Each item, and whether the change fails the check."""
    report = review(Project(repo.backlog), *arguments)
    return items_of(report), report.fails_check


def first(text, count):
    return "".join(text.splitlines(keepends=True)[:count])


@pytest.mark.parametrize(
    ("trailer", "new", "relation", "place", "fails"),
    [
        ("Limit", PARSE, "removes", "app.py:11", True),
        ("Limit", PARSE + GUARD.replace("basket, 2", "basket, 7"), "rewrites", "app.py:12", True),
        ("Limit", "top = 1\n" + PARSE + GUARD, "concerns", "app.py:1", False),
        ("Limit", first(PARSE, 4) + GUARD, "concerns", "app.py:5", False),
        ("Limit", None, "removes", "app.py:11-14", True),
        ("Limit", PARSE + "\n" + GUARD, None, None, False),
        ("Rejected", PARSE, "removes", "app.py:11", False),
        ("Decision", PARSE, "removes", "app.py:11", False),
        ("Decision", "top = 1\n" + PARSE + GUARD, None, None, False),
    ],
)
def test_what_a_change_does_to_a_notes_lines(bare, trailer, new, relation, place, fails):
    change(bare, "Parse", {"app.py": PARSE})
    change(bare, f"Guard\n\n{trailer}: whole cents", {"app.py": GUARD})
    bare.write("app.py", new) if new else bare.remove("app.py")
    assert found(bare) == ([(relation, place, "whole cents")] * bool(relation), fails)


@pytest.mark.parametrize(
    ("about", "left", "relation"),
    [("lib/a.py", None, "removes"), ("lib/a.py", "one = 1\n", None), ("lib/", None, None)],
)
def test_a_note_about_a_whole_file_loses_its_lines_only_with_the_file(bare, about, left, relation):
    know(bare, "tip", "lesson", body=f"See `{about}`.")
    change(bare, "Begin", {"lib/a.py": PARSE, "lib/b.py": GUARD})
    bare.write("lib/a.py", left) if left else bare.remove("lib/a.py")
    assert found(bare) == ([(relation, "lib/a.py:1", f"Tip: See `{about}`.")] * bool(relation), False)


@pytest.mark.parametrize(("why", "later", "is_told"), [("It leaks.", 3, True), ("It leaks.", 4, False), ("", 0, False)])
def test_a_revert_concerns_its_file_while_it_is_recent_and_gives_a_reason(bare, why, later, is_told):
    change(bare, "Parse", {"app.py": PARSE})
    change(bare, "Cache", {"app.py": CACHE})
    revert(bare, why=why)
    for number in range(later):
        change(bare, "Go on", {"app.py": f"step = {number}\n"})
    bare.write("app.py", "top = 1\n" + bare.read("app.py"))
    assert found(bare) == ([("concerns", "app.py:1", "Cache")] * is_told, False)


@pytest.mark.parametrize(
    ("reverted", "back", "place"),
    [
        ({"app.py": CACHE}, {"app.py": first(CACHE, 5)}, "app.py:11-15"),
        ({"app.py": CACHE}, {"app.py": first(CACHE, 4)}, None),
        ({"app.py": CACHE}, {"new.py": CACHE}, "new.py:1-8"),
        ({"app.py": CACHE}, {"new.py": first(CACHE, 2), "app.py": CACHE.removeprefix(first(CACHE, 2))}, "app.py:11-16"),
        ({"app.py": CACHE, "b.py": GUARD}, {"b.py": GUARD}, "b.py:1-4"),
        ({"app.py": CACHE, "b.py": first(GUARD, 3)}, {"b.py": first(GUARD, 3)}, None),
        ({"app.py": code("cache", 40)}, {"app.py": code("cache", 13)}, "app.py:11-23"),
        ({"app.py": code("cache", 40)}, {"app.py": code("cache", 11)}, None),
    ],
    ids=["most", "half", "elsewhere", "spread", "one file's", "a short file's", "many lines", "too few"],
)
def test_how_much_of_reverted_code_counts_as_put_back(bare, reverted, back, place):
    change(bare, "Parse", {"app.py": PARSE})
    change(bare, "Cache", reverted)
    revert(bare)
    change(bare, "Again", back)
    assert found(bare, "HEAD~..HEAD") == ([("restores", place, "Cache")] * bool(place), bool(place))


@pytest.mark.parametrize(("copies", "is_restored"), [(1, True), (2, False)])
def test_lines_that_the_project_has_anyway_are_not_the_reverted_code(bare, copies, is_restored):
    change(bare, "Begin", {f"{number}.py": GUARD for number in range(copies)})
    change(bare, "Guard", {"a.py": GUARD})
    revert(bare)
    bare.write("b.py", GUARD)
    assert found(bare)[0] == [("restores", "b.py:1-4", "Guard")] * is_restored


@pytest.mark.parametrize(
    ("subject", "files", "place"),
    [
        ("Go on", {"b.py": "one = 1\nconstant_delay = 5\n"}, "b.py:2"),
        ("Go on", {"b.md": "A constant delay.\n"}, None),
        ("Use a constant delay", {"b.md": "Soon.\n"}, "b.md"),
        ("Use a constant delay", {"backlog/docs/b.md": "Soon.\n"}, None),
    ],
)
def test_a_rejected_approach_is_met_by_name_in_code_or_in_a_subject(bare, subject, files, place):
    trailers = "Rejected: constant delay | all retry at once\nRejected: global lock | it stalls"
    change(bare, f"Retry\n\n{trailers}", {"app.py": PARSE})
    change(bare, subject, files)
    assert found(bare, "HEAD~..HEAD")[0] == [("concerns", place, "constant delay")] * bool(place)


def test_each_file_gets_three_guesses_of_its_own(bare):
    for path, count in (("a.py", 4), ("b.py", 1)):
        for number in range(count):
            change(bare, f"Mend {path} {number}\n\n{CAUSE}", {path: code(f"{path[0]}{number}", 2)})
    bare.remove("a.py")
    bare.remove("b.py")
    assert sorted(place.partition(":")[0] for _, place, _ in found(bare)[0]) == ["a.py", "a.py", "a.py", "b.py"]


def test_a_note_on_the_changed_lines_leads_its_tasks_and_what_only_concerns_the_file(bare):
    change(bare, "Parse\n\nRejected: a set | it reorders", {"app.py": PARSE})
    change(bare, "Guard\n\nDecision: of no task", {"app.py": GUARD})
    fill_memory(bare, 1, Notes=["Rejected: of the task"])
    change(bare, "task-1: cache", {"app.py": CACHE})
    rewrite(bare, "Tidy", {"app.py": PARSE})
    assert [text for _, _, text in found(bare, "HEAD~..HEAD")[0]] == ["of no task", "of the task", "a set"]


@pytest.mark.parametrize(
    ("paths", "budget", "said"),
    [
        (["a.py"], 2000, ["changed in `a.py`:", "- Constraint: cents (you removed", "- Mend", "Supersedes: REF"]),
        (["a.py", "b.py"], 2000, ["in 2 files:", "line 1 of `a.py`", "line 1 of `b.py`", "- Mend", "Supersedes: REF"]),
        (["a.py"], 340, ["changed in `a.py`:", "- Constraint: cents", "Supersedes: REF"]),
        (["a.py"], 200, ["changed in `a.py`:", "No room for 1 more written note"]),
    ],
)
def test_what_an_agent_is_told_of_its_edit(bare, paths, budget, said):
    change(bare, f"Mend\n\n{CAUSE}", {"a.py": GUARD})
    change(bare, "Parse\n\nLimit: cents", {"a.py": PARSE})
    change(bare, "Cache\n\nLimit: euros", {"b.py": CACHE})
    files = [diffs.FileDiff(path, bare.read(path).encode(), path, b"") for path in paths]

    def tell(index):
        every = findings.find(NoteFinder(index, is_asked=False), diffs.rewrites_of(files))
        return review_text.for_an_agent(index, findings.by_importance(every), budget)

    text, refs = ask(bare, tell)
    assert [part for part, line in zip(said, text.splitlines(), strict=True) if part not in line] == []
    assert [f"[{ref}]" in text for ref in refs] == [True] * text.count("\n- ")
