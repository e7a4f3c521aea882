"""The notes about one file: which there are, which still hold, and how they are given."""

import pytest

from tests.steps import change, done, file_notes, in_a_hook, lines, notes_for, reasons, rewrite


@pytest.fixture
def started(bare):
    change(bare, "Begin", {"src/a.py": lines("a", 20), "src/b.py": lines("b", 20)})
    bare.task(1, "In Progress")
    bare.commit()
    return bare


def test_rejections_and_constraints_lead_within_the_budget(started):
    started.cli("append", "Poll in src/a.py.", "--section", "Key Decisions")
    started.cli("append", "Constraint: one writer.", "--path", "src/a.py")
    started.cli("append", "A lock in a.py", "--result", "rejected", "--reason", "It stalls.")
    started.add(
        "backlog/memory/task-1.md", "".join(f"- Report {n} on src/a.py. {'Détails. ' * 20}\n" for n in range(30))
    )
    said = started.cli("context", "--path", "src/a.py").stdout
    assert [line.split(":")[0] for line in said.splitlines()[1:4]] == ["- Constraint", "- Rejected", "- Decision"]
    assert 1500 < len(said.encode()) <= 2000


def test_a_file_without_notes_gets_silence(started):
    started.cli("append", "Poll in src/a.py.")
    assert started.cli("context", "--path", "src/b.py").said == ""


def test_an_ending_that_two_files_have_cites_neither(started):
    started.cli("append", "Poll in a.py.")
    change(started, "Add a namesake", {"lib/a.py": "pass\n"})
    assert notes_for(started, "src/a.py") == notes_for(started, "lib/a.py") == []


def test_a_backlog_that_is_a_repository_of_its_own(bare):
    bare.git("init", "-q", cwd="backlog")
    bare.task(1, "In Progress")
    bare.cli("append", "1", "Keep config.yml short.")
    assert notes_for(bare, "config.yml") == ["Keep config.yml short."]


def test_a_rule_for_a_pattern_reaches_its_files_and_does_not_go_stale(started):
    started.cli("learn", "rule", "No globals", "--set", "paths=src/a*.py")
    started.commit()
    change(started, "Go on", {"src/a.py": "more\n"})
    assert [(note["text"], note["stale"]) for note in started.json("context", "--path", "src/a.py")["notes"]] == [
        ("No globals", False)
    ]
    assert notes_for(started, "src/b.py") == []


def test_a_reason_that_cites_one_file_is_not_about_the_other(bare):
    done(bare, 1, "Kept src/a.py small because it is loaded first.")
    change(bare, "task-1: both", {"src/a.py": "pass\n", "src/b.py": "pass\n"})
    assert (len(notes_for(bare, "src/a.py")), notes_for(bare, "src/b.py")) == (1, [])


def test_the_projects_cues_take_effect_at_once(bare):
    done(bare, 1, "Ein Bucket, weil Spitzen erlaubt sind.")
    change(bare, "task-1: a", {"a.py": "pass\n"})
    assert notes_for(bare, "a.py") == []
    bare.settings("cues:\n  decision: [weil]\n")
    assert len(notes_for(bare, "a.py")) == 1


def test_what_has_no_room_is_counted_and_comes_with_the_next_read(started):
    change(
        started, "Work\n\n" + "".join(f"Limit: number {n} {'is long ' * 40}\n" for n in range(15)), {"src/a.py": "x\n"}
    )
    first = file_notes(started, ["src/a.py"])
    assert (len(first.refs), first.omitted) == (4, 11)
    assert first.text.endswith("No room for 11 more written notes: see backlog-memory's `why src/a.py`.\n")
    assert file_notes(started, ["src/a.py"], given=first.refs).omitted == 7


def test_a_waiting_tasks_notes_are_given_only_when_asked_for(started):
    started.task(2, "To Do")
    started.cli("append", "2", "Split src/a.py.")
    assert [len(file_notes(started, ["src/a.py"], deadline=one).refs) for one in (None, in_a_hook())] == [1, 0]


def _write_note(repo, source):
    if source == "commit":
        change(repo, "task-1: work\n\nDecision: Kept it small.", {"src/a.py": "more\n"})
    elif source == "task":
        repo.task(1, "In Progress", body="A job.\n\n## Implementation Notes\n\nKept src/a.py small because it is hot.")
    elif source == "memory":
        repo.cli("append", "Kept src/a.py small.")
    else:
        repo.cli("learn", "lesson", "Kept src/a.py small.")
    repo.commit()


@pytest.mark.parametrize("source", ["memory", "task", "commit", "knowledge"])
def test_a_note_of_any_source_goes_stale_only_when_its_code_is_rewritten(started, source):
    def marks():
        return [(note["source"], note["stale"]) for note in started.json("context", "--path", "src/a.py")["notes"]]

    _write_note(started, source)
    change(started, "Add much more", {"src/a.py": lines("other", 50)})
    assert marks() == [(source, False)]
    rewrite(started, "Rework", {"src/a.py": lines("other", 50)})
    assert marks() == ([] if source == "task" else [(source, True)])


@pytest.mark.parametrize("source", ["memory", "task", "commit", "knowledge"])
def test_a_note_of_any_source_can_be_superseded(started, source):
    _write_note(started, source)
    (old,) = started.json("context", "--path", "src/a.py")["notes"]
    started.task(2, "In Progress")
    started.cli("append", "2", "Let src/a.py grow.", "--supersedes", old["ref"])
    assert notes_for(started, "src/a.py") == reasons(started, "src/a.py") == ["Let src/a.py grow."]
    assert "py small" not in started.cli("search", "small", "--all").stdout
    assert old["text"] in reasons(started, "src/a.py", "--all")


@pytest.mark.parametrize("name", ["{commit}", "r-1", "{ref}", "0000000#{digest}"])
def test_a_trailer_supersedes_until_it_is_reset(started, name):
    commit = change(started, "Work\n\nLimit: one writer\nRecord-Id: r-1", {"src/a.py": "more\n"})
    ref = started.json("context", "--path", "src/a.py")["notes"][0]["ref"]
    change(started, f"Lift it\n\nSupersedes: {name.format(commit=commit, ref=ref, digest=ref[8:])}", {})
    assert notes_for(started, "src/a.py") == []
    started.git("reset", "-q", "--hard", "HEAD~")
    assert notes_for(started, "src/a.py") == ["one writer"]


def test_a_trailer_expires(started):
    change(started, "Work\n\nLimit: old\nExpires: 2001-01-01\n\nLimit: new\nExpires: 2999-01-01", {"src/a.py": "x\n"})
    assert notes_for(started, "src/a.py") == ["new"]


@pytest.mark.parametrize("ended_by", ["its ref", "its id", "retiring"])
def test_a_lesson_and_the_knowledge_that_it_became_end_together(started, ended_by):
    ref = started.json("append", "Lesson: src/a.py loads slowly.")["ref"]
    started.task(1, "Done")
    started.cli("sync")
    (note,) = started.json("context", "--path", "src/a.py")["notes"]
    assert (note["source"], note["ref"]) == ("knowledge", ref)
    if ended_by == "retiring":
        started.cli("knowledge", "retire", note["ref"], "--reason", "Fixed.")
    else:
        name = ref if ended_by == "its ref" else started.json("knowledge", "list")[0]["id"]
        started.commit(message=f"Speed it up\n\nSupersedes: {name}")
    assert notes_for(started, "src/a.py") == []


@pytest.mark.parametrize(("description", "expected"), [("src/a.py drops a row.", []), ("", ["src/a.py is hot."])])
def test_the_copy_of_the_description_is_no_note_but_an_opening_written_by_hand_is(started, description, expected):
    started.task(2, "In Progress", body=description)
    started.cli("create", "2")
    if not description:
        started.replace("backlog/memory/task-2.md", "## Context\n\nJob 2", "## Context\n\nsrc/a.py is hot.")
    assert notes_for(started, "src/a.py") == expected


def test_a_path_in_another_case_or_unicode_form_is_the_tracked_file(started):
    change(started, "Add\n\nLimit: one menu", {"Src/Caf\u00e9.py": "menu = 1\n"})
    started.cli("append", "Decision: no prices", "--path", "src/cafe\u0301.py:1")
    assert "About: `Src/Caf\u00e9.py:1`" in started.read("backlog/memory/task-1.md")
    assert notes_for(started, "SRC/CAF\u00c9.PY") == ["one menu", "no prices"]


def test_a_branch_that_edits_the_old_name_does_not_part_a_note_from_the_renamed_file(started):
    started.cli("append", "Constraint: one writer.", "--path", "src/a.py")
    started.commit()
    started.git("switch", "-qc", "side")
    change(started, "Edit", {"src/a.py": "more\n"})
    started.git("switch", "-q", "main")
    started.git("mv", "src/a.py", "src/c.py")
    started.commit()
    started.git("merge", "-q", "--no-edit", "side")
    assert [[place["path"] for place in note["places"]] for note in started.json("notes")] == [["src/c.py"]]
