"""A review goes by the documents and settings from before the change, and names what the change ends."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UsageError
from backlog_memory.commands.review import review
from backlog_memory.reports.review import changed_since, project_as_of
from tests.samples import fill_memory, know
from tests.scratch import ACTIVE, CONFIG
from tests.steps import change, code, items_of, revert

PARSE = code("parse", 6)
RECORD = "# 1. Whole cents\n\n## Status\n\nAccepted\n\n## Decision\n\nKeep cents in `app.py`.\n"


def found(repo, *arguments, **options):
    return items_of(review(Project(repo.backlog), *arguments, **options))


def as_of_head(repo, folder="backlog"):
    now = Project(repo.root / folder)
    before = project_as_of(now, "HEAD", changed_since(now, "HEAD"))
    return before is now, before.location, before.name, before.has_backlog, before.settings.inferred_notes


@pytest.mark.parametrize(
    ("files", "is_current"),
    [
        ({"README.md": "Words.\n"}, True),
        ({"other/config.yml": "a: 1\n"}, True),
        ({"backlog/config.yml": "project_name: new\n"}, False),
        ({"backlog/memory/config.yml": "inferred_notes: false\n"}, False),
        ({"backlog.config.yml": "project_name: new\n"}, False),
    ],
)
def test_the_configuration_and_the_settings_are_those_from_before(bare, files, is_current):
    bare.commit()
    for path, text in files.items():
        bare.write(path, text)
    assert as_of_head(bare) == (is_current, "backlog/", "demo", True, True)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ({"backlog.config.yml": "project_name: old\nbacklog_directory: plan\n"}, ("plan/", "old", True, True)),
        ({".backlog/config.yml": "project_name: old\n"}, (".backlog/", "old", True, True)),
        ({"backlog/tasks/task-1 - A.md": "A.\n"}, ("backlog/", "", True, True)),
        ({".backlog-memory/config.yml": "inferred_notes: false\n"}, ("backlog/", "", False, False)),
    ],
    ids=["declared", "hidden", "no configuration", "no backlog"],
)
def test_a_change_that_moves_or_makes_the_backlog_is_held_against_the_old_one(bare, before, expected):
    bare.remove("backlog/config.yml")
    change(bare, "Begin", before)
    bare.git("rm", "-q", *before)
    bare.write("backlog/config.yml", CONFIG)
    assert as_of_head(bare) == (False, *expected)


def test_the_configuration_of_a_backlog_with_another_name_is_that_from_before(bare):
    change(bare, "Begin", {"plan/config.yml": "project_name: old\n"})
    bare.write("plan/config.yml", "project_name: new\n")
    assert as_of_head(bare, "plan") == (False, "plan/", "old", True, True)


@pytest.mark.parametrize(
    "path", ["docs/adr/0001-cents.md", "docs/adr/0001-cents.MD", "why/0001-cents.md", "backlog/decisions/decision-1.md"]
)
def test_a_record_that_the_change_deletes_still_speaks(bare, path):
    bare.settings("decision_folders: [why]\n")
    change(bare, "Begin", {"app.py": PARSE, path: RECORD})
    bare.remove(path)
    bare.remove("app.py")
    assert found(bare) == [("removes", "app.py:1", "Whole cents")]


def test_a_record_that_the_change_adds_does_not_speak(bare):
    change(bare, "Begin", {"app.py": PARSE})
    bare.write("docs/adr/0001-cents.md", RECORD)
    bare.remove("app.py")
    assert found(bare) == []


@pytest.fixture
def noted(bare):
    fill_memory(bare, 1, Notes=["Constraint: Cents in `app.py`.", "Constraint: Be brief.", "Decision: Blue."])
    change(bare, "Begin", {"app.py": PARSE})
    return bare


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Cents in", "Euros in", [("ends", "app.py", "Cents in `app.py`.")]),
        ("Be brief.", "Be long.", [("ends", ACTIVE, "Be brief.")]),
        ("Blue.", "Green.", []),
        ("## Notes", "## Later notes", []),
    ],
)
def test_a_constraint_that_the_change_rewords_is_ended(noted, old, new, expected):
    noted.replace(ACTIVE, old, new)
    assert found(noted) == expected


def test_a_memory_that_only_moves_ends_nothing(noted):
    noted.write("backlog/memory/archive/task-1.md", noted.read(ACTIVE))
    noted.remove(ACTIVE)
    assert found(noted) == []


@pytest.mark.parametrize(
    ("trailer", "how", "relation"),
    [
        ("Limit", "supersede", "ends"),
        ("Limit", "revert", "ends"),
        ("Limit", "begin to revert", "ends"),
        ("Decision", "supersede", None),
        ("Decision", "revert", "removes"),
    ],
)
def test_ending_a_note_takes_the_place_of_its_other_item(bare, trailer, how, relation):
    change(bare, "Begin", {"app.py": "top = 1\n"})
    noted = change(bare, f"Parse\n\n{trailer}: cents", {"app.py": PARSE})
    if how == "supersede":
        bare.write("app.py", "top = 1\n")
        bare.commit(message=f"Tidy\n\nSupersedes: {noted}")
    else:
        revert(bare, "HEAD", "", *["--no-commit"] * (how != "revert"))
    items = found(bare, None if how == "begin to revert" else "HEAD~..HEAD")
    assert [one[0] for one in items] == [relation] * bool(relation)


def test_a_commit_that_changes_no_file_can_end_a_note(bare):
    noted = change(bare, "Parse\n\nLimit: cents", {"app.py": PARSE})
    bare.commit(message=f"Think again\n\nSupersedes: {noted}")
    assert found(bare, "HEAD~..HEAD") == [("ends", "app.py", "cents")]


def test_the_first_commit_undoes_nothing(bare):
    bare.write("app.py", PARSE)
    bare.git("add", "-A")
    assert (found(bare), found(bare, staged=True)) == ([], [])


def test_a_range_and_what_is_staged_are_not_asked_for_together(bare):
    with pytest.raises(UsageError, match="one or the other"):
        found(bare, "HEAD~..HEAD", staged=True)


def test_of_a_merge_what_differs_from_both_parents_counts(bare):
    change(bare, "Parse\n\nLimit: cents", {"app.py": PARSE})
    bare.git("switch", "-qc", "side")
    change(bare, "More", {"b.py": "one = 1\n"})
    bare.git("switch", "-q", "main")
    bare.git("merge", "-q", "--no-ff", "--no-commit", "side")
    bare.git("rm", "-q", "app.py")
    assert found(bare, staged=True) == [("removes", "app.py:1-6", "cents")]


def test_a_file_of_notes_that_cannot_be_read_is_named_and_a_mere_document_is_not(bare):
    know(bare, "broken", "rule", "paths: [")
    change(bare, "Begin", {"app.py": PARSE})
    bare.write("backlog/docs/doc-1.md", b"\xff\0")
    bare.commit()
    bare.add("app.py", "more = 1\n")
    unread = review(Project(bare.backlog)).unread
    assert [line.partition(":")[0] for line in unread] == ["backlog/memory/knowledge/broken.md is skipped"]
