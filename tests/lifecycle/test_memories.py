"""The one lookup: every command sees the same memory, and no write goes over a file that it has not read."""

import os

import pytest

from backlog_memory import TaskMemoryStore
from tests.scratch import ACTIVE, ARCHIVED, CONFIG, memory_text


def listed(repo, *options):
    return [(row["task_id"], row["state"]) for row in repo.json("list", *options)]


@pytest.mark.parametrize(
    "name",
    ["task-0000001.md", "TASK-1.md", "task-1.MD", "archive/task-000000000001.md", "archive/Task-01.md", "00/task-1.md"],
)
def test_append_finds_a_memory_however_it_is_spelt(bare, name):
    bare.task(1, "In Progress")
    bare.write(f"backlog/memory/{name}", memory_text(body="## Notes\n\n- Earlier.\n"))
    bare.cli("append", "1", "Later.")
    assert bare.read(f"backlog/memory/{name}").count("Earlier.") == bare.cli("view", "1").stdout.count("Later.") == 1


@pytest.mark.parametrize(
    ("status", "expected"), [("Done", [("task-1", "archived")]), ("Archived", []), ("To Do", [("task-1", "active")])]
)
def test_a_fresh_clone_goes_by_the_task_before_the_file_has_moved(repo, status, expected):
    repo.start()
    repo.task(1, status)
    repo.commit("--no-verify")
    clone = repo.clone("clone")
    assert listed(repo, "--all") == listed(clone, "--all") == expected
    assert clone.cli("export").stdout.count("First note.") == len(expected)


def test_a_reopened_task_is_active_while_its_file_is_still_in_the_archive(bare):
    bare.task(1, "In Progress")
    bare.write(ARCHIVED, memory_text())
    assert listed(bare) == [("task-1", "active")]
    assert TaskMemoryStore(bare.backlog).list_archived() == []


@pytest.mark.parametrize("second", [ARCHIVED, "backlog/memory/task-01.md", "backlog/memory/task-9.md"])
def test_two_copies_are_one_memory_with_every_note(bare, second):
    bare.task(1, "In Progress")
    bare.write(ACTIVE, memory_text(body="## Notes\n\n- Shared.\n- Here.\n"))
    bare.write(second, memory_text(body="## Notes\n\n- Shared.\n- There.\n"))
    assert listed(bare, "--all") == [("task-1", "active")]
    for command in (["view", "1"], ["export"], ["context", "1"]):
        shown = bare.cli(*command).stdout
        assert [shown.count(note) for note in ("Shared.", "Here.", "There.")] == [1, 1, 1], command
    bare.cli("append", "1", "Third.")
    assert [path.name for path in (bare.backlog / "memory").rglob("task-*")] in (["task-1.md"], ["task-01.md"])


def test_a_renumbered_task_has_its_memory_and_the_new_holder_of_the_id_has_none(bare):
    bare.write(ACTIVE, memory_text(body="## Notes\n\n- Mine.\n"))
    bare.task(5, "In Progress", "Job 1", created="2025-01-01 10:01")
    bare.task(1, "In Progress", "Newcomer", created="2025-06-01 09:00")
    assert "Mine." in bare.cli("view", "5").stdout
    assert "has no memory" in bare.cli("view", "1", status=1).said
    bare.cli("append", "1", "Fresh.")
    assert "Mine." in bare.read("backlog/memory/task-5.md") and "Mine." not in bare.read(ACTIVE)


def test_a_renumbered_task_with_a_new_file_still_has_the_notes_under_its_old_id(bare):
    bare.write(ACTIVE, memory_text(body="## Notes\n\n- Before.\n"))
    bare.write("backlog/memory/task-5.md", memory_text(5, "## Notes\n\n- After.\n", title="Job 1"))
    bare.task(5, "In Progress", "Job 1", created="2025-01-01 10:01")
    bare.task(1, "In Progress", "Newcomer", created="2025-06-01 09:00")
    (section,) = bare.json("view", "5")["sections"]
    assert sorted(entry["text"] for entry in section["entries"]) == ["After.", "Before."]


@pytest.mark.parametrize("command", [["append", "1", "Again."], ["create", "1"], ["sync"]])
def test_a_reopened_task_gets_its_notes_back_whatever_writes_first(repo, command):
    repo.start()
    repo.task(1, "Archived")
    repo.commit()
    clone = repo.clone("clone")
    clone.task(1, "In Progress")
    clone.cli(*command)
    assert "First note." in clone.read(ACTIVE)


def test_a_memory_deleted_on_request_starts_afresh(repo):
    repo.start()
    repo.cli("delete", "1", "--confirm")
    repo.cli("append", "1", "Anew.")
    assert "Anew." in repo.read(ACTIVE) and "First note." not in repo.read(ACTIVE)


def test_another_tasks_file_in_conflict_is_not_written_over(bare):
    text = memory_text(body="## Notes\n\n<<<<<<< ours\n- A\n=======\n- B\n>>>>>>> theirs\n")
    bare.write(ACTIVE, text)
    bare.task(5, "In Progress", "Job 1", created="2025-01-01 10:01")
    bare.task(1, "In Progress", "Newcomer", created="2025-06-01 09:00")
    assert "in the way" in bare.cli("append", "1", "Fresh.", status=1).said
    assert bare.read(ACTIVE) == text


@pytest.fixture
def sparse(repo):
    repo.start()
    clone = repo.clone("narrow", "--sparse")
    clone.git("sparse-checkout", "set", "backlog/tasks")
    return clone


def test_a_sparse_checkout_reads_what_it_has_not_checked_out(sparse):
    assert (listed(sparse), sparse.json("sync", "--dry-run")) == ([("task-1", "active")], [])
    assert "First note." in sparse.cli("view", "1").stdout


def test_a_sparse_checkout_refuses_a_write_and_names_the_remedy(sparse):
    assert "git sparse-checkout add backlog/memory" in sparse.cli("append", "1", "More.", status=1).said
    assert not sparse.exists(ACTIVE)


def test_a_task_finished_in_a_sparse_checkout_takes_its_memory_along(sparse):
    sparse.cli("init", "--hooks", "plain")
    sparse.task(1, "Done")
    sparse.commit()
    assert (sparse.memories(), sparse.status()) == (["archive/task-1.md"], [])
    assert "First note." in sparse.committed(ARCHIVED)


@pytest.mark.parametrize("status", ["In Progress", "To Do", "Unlisted"])
def test_cleanup_twice_parks_an_unfinished_tasks_memory_and_never_deletes_it(bare, status):
    bare.task(1, status)
    bare.write(ACTIVE, memory_text())
    both = ("cleanup", "--archive-older-than", "30", "--delete-archived-older-than", "30")
    assert [(done["archived"], done["deleted"]) for done in (bare.json(*both), bare.json(*both))] == [
        (["task-1"], []),
        ([], []),
    ]


def test_cleanup_keeps_the_lessons_of_what_it_deletes(bare):
    bare.task(1, "Done")
    bare.write(ACTIVE, memory_text(body="## Notes\n\n- Lesson: Keep me.\n"))
    assert bare.json("cleanup", "--delete-archived-older-than", "30")["deleted"] == ["task-1"]
    assert [row["title"] for row in bare.json("knowledge", "list")] == ["Keep me"]


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_cleanup_names_the_reasons_that_why_is_about_to_lose(bare, options):
    bare.task(1, "Done")
    notes = "## Key Decisions\n\n- Whole cents.\n- ~~Floats.~~\n\n## Notes\n\n- Lesson: Keep me.\n- Half done.\n"
    bare.write(ACTIVE, memory_text(body=notes))
    said = bare.cli("cleanup", "--delete-archived-older-than", "30", *options).stderr.splitlines()
    assert said == ["Without the memory of task-1, `why` no longer gives 1 reason:", "  Decision: Whole cents."]


def test_the_default_status_is_not_started(bare):
    bare.write("backlog/config.yml", CONFIG.replace('"In Progress"', '"Ready", "Doing"') + "default_status: Ready\n")
    bare.task(1, "Ready")
    bare.task(2, "Doing")
    assert [row["task_id"] for row in bare.json("sync")] == ["task-2"]


@pytest.mark.parametrize("command", ["list", "export", "context", "doctor", "search note", "sync", "stats"])
def test_an_outsized_memory_is_named_wherever_it_is_skipped(bare, command):
    bare.task(1, "In Progress")
    bare.write(ACTIVE, memory_text(body="## Notes\n\n" + "- a note\n" * 600_000))
    assert "over the limit of 5 MB. Move" in bare.cli(*command.split(), status=int(command == "doctor")).said


def test_restore_says_when_there_is_nothing_to_bring_back(repo):
    repo.start()
    assert "nothing to bring back" in repo.cli("restore", "1").stderr


def test_a_finished_task_that_is_renumbered_keeps_its_archived_memory_when_another_takes_the_id(bare):
    path = bare.task(1, "Done", "Ledger")
    bare.cli("append", "1", "Lock it first.")
    bare.remove(path)
    bare.task(9, "Done", "Ledger", created="2025-01-01 10:01")
    bare.task(1, "To Do", "Mail", created="2025-06-01 10:00")
    assert "Lock it first." in bare.cli("view", "9").stdout


def test_commit_all_carries_both_halves_of_a_move_that_was_made_by_hand(repo):
    repo.start()
    repo.cli("archive", "1")
    repo.git("commit", "-qam", "Park it")
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])


def test_with_no_stamps_a_memory_is_as_old_as_its_last_commit_or_its_edit_since(bare):
    bare.settings("stamp: false\n")
    bare.task(1, "In Progress")
    bare.write(ACTIVE, memory_text())
    bare.commit(GIT_COMMITTER_DATE="2025-02-03T04:05:06Z")
    committed = bare.json("view", "1")["updated"]
    bare.add(ACTIVE, "\n- By hand.\n")
    os.utime(bare.root / ACTIVE, (1_750_000_000, 1_750_000_000))
    assert (committed, bare.json("view", "1")["updated"]) == ("2025-02-03T04:05:06Z", "2025-06-15T15:06:40Z")
