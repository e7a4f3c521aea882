"""What goes out beyond the handover, and what is only counted."""

import pytest

from tests.samples import know


def lesson(repo, title, body, head=""):
    repo.write("backlog/memory/knowledge/it.md", f"---\nkind: lesson\n{head}\n---\n# {title}\n\n{body}\n")


def finished(repo, number, title, *note, **task):
    repo.task(number, "Done", title, **task)
    return repo.json("append", str(number), *note)["ref"]


@pytest.mark.parametrize(
    ("task", "title", "body", "words"),
    [
        ("Upgrade the parser", "Pin the parser", "Version 2 drops comments.", "parser"),
        ("Sum invoice amounts", "Whole cents", "An invoice's amount is never a float.", "invoice, amounts"),
        ("Allow short bursts in the rate limiter", "Rate limits need a monotonic clock", "", "rate, limiter"),
        ("修复搜索索引", "搜索索引要重建", "", "搜"),
        ("Add rate limiting", "Limit the size of pull requests", "Reviews stall.", None),
        ("Add a new export and fix the docs", "Add new fonts", "Fix them first.", None),
        ("Make the button blue", "Vacuum at night", "The button for it is in the admin page.", None),
    ],
)
def test_knowledge_goes_out_if_it_is_plainly_on_the_subject(bare, task, title, body, words):
    bare.task(1, "In Progress", task)
    lesson(bare, title, body)
    text = bare.cli("context").stdout
    if words:
        assert f"(same subject: {words}" in text and "Not shown" not in text
    else:
        assert title not in text and "Not shown: 1 knowledge entry. `backlog-memory search" in text


def test_a_tag_that_is_the_tasks_label_is_the_same_subject(bare):
    bare.task(1, "In Progress", "Send reminders", extra="labels: [billing]\n")
    lesson(bare, "Whole cents", "No floats.", "tags: [billing]")
    assert "(same subject: billing) [it]" in bare.cli("context").stdout


@pytest.mark.parametrize(
    ("head", "body"),
    [("", "In limit.py it jumps."), ("paths: ['src/*.py']", "It jumps."), ("", "All of `src/` jumps.")],
)
def test_knowledge_about_a_changed_file_goes_out(bare, head, body):
    bare.write("src/limit.py", "1\n")
    lesson(bare, "Wall time", body, head)
    bare.start(title="Paint the banner")
    assert "jumps" not in bare.cli("context").stdout
    bare.write("src/limit.py", "2\n")
    assert "jumps. (about `src/limit.py`) [it]" in bare.cli("context").stdout


@pytest.mark.parametrize(("message", "is_stale"), [("task-1: ours", False), ("task-2: theirs", True)])
def test_only_other_work_makes_a_note_stale_for_this_task(bare, message, is_stale):
    bare.write("src/limit.py", "1\n")
    lesson(bare, "Wall time", "In `src/limit.py` it jumps.")
    bare.start()
    bare.write("src/limit.py", "2\n")
    bare.commit(message=message)
    bare.write("src/limit.py", "3\n")
    text = bare.cli("context").stdout
    assert "it jumps" in text and ("possibly stale" in text) == is_stale


def test_knowledge_whose_file_has_gone_is_marked(bare):
    bare.write("src/pool.py", "1\n")
    lesson(bare, "Size the pool", "By cores, in `src/pool.py`.")
    bare.commit()
    bare.remove("src/pool.py")
    bare.commit()
    bare.task(1, "In Progress", "Size the pool again")
    assert "possibly stale: `src/pool.py` is gone" in bare.cli("context").stdout


@pytest.mark.parametrize("head", ["retired: 2025-01-01", "enforcement: deprecated", "builders: [qa]"])
def test_knowledge_that_does_not_hold_here_stays_out_however_relevant(bare, head):
    bare.task(1, "In Progress", "Upgrade the parser")
    lesson(bare, "Pin the parser", "It drops comments.", head)
    assert bare.cli("context", "--builder", "ui").stdout == "# task-1: Upgrade the parser\n"


def test_with_no_task_started_it_is_the_standing_rules_and_two_lines(bare):
    know(bare, "binding", "rule", "enforcement: strict")
    know(bare, "advice", "rule")
    know(bare, "offline", "requirement")
    bare.task(1, "Done")
    assert bare.cli("context").stdout.splitlines() == [
        "# Rules and requirements",
        "",
        "- Rule (strict): Binding: Text. [binding]",
        "- Requirement: Offline: Text. [offline]",
        "",
        "No task is started. `backlog-memory context ID` hands one over.",
        "Not shown: 1 knowledge entry and 1 finished task. `backlog-memory search WORDS --all` searches them.",
    ]
    assert "Rule (advisory): Advice" in bare.cli("context", "--advisory").stdout


@pytest.mark.parametrize("label", ["Rule", "Constraint"])
def test_a_promoted_rule_reaches_the_next_related_task_once(repo, label):
    repo.start(title="Store invoice amounts", note=f"{label}: invoice amounts are whole cents.")
    repo.task(1, "Done", "Store invoice amounts")
    repo.commit()
    repo.task(2, "In Progress", "Sum invoice amounts")
    repo.task(3, "In Progress", "Paint the banner")
    related = repo.cli("context", "2").stdout
    assert related.count("whole cents") == 1 and "strict" not in related
    assert "whole cents" not in repo.cli("context", "3").stdout


def test_a_rejected_approach_goes_out_only_with_its_file_or_its_subject(bare):
    bare.write("src/limit.py", "1\n")
    finished(
        bare, 1, "Throttle requests", "Counters in `src/limit.py`", "--result", "rejected", "--reason", "They drift."
    )
    bare.commit()
    bare.task(2, "In Progress", "Paint the banner")
    bare.task(3, "In Progress", "Throttle login requests")
    assert "drift" not in bare.cli("context", "2").stdout
    assert (
        "- task-1: Throttle requests (Done; same subject: throttle, requests)\n  - Rejected: Counters"
        in bare.cli("context", "3").stdout
    )
    bare.write("src/limit.py", "2\n")
    assert "They drift. (about `src/limit.py`)" in bare.cli("context", "2").stdout


def test_a_linked_task_goes_out_whatever_its_subject(bare):
    finished(bare, 1, "Choose a queue", "Decision: One queue for all.")
    bare.task(2, "To Do", "Buy servers")
    bare.task(3, "In Progress", "Paint the banner", body="After task-1.", extra="dependencies: [task-2]\n")
    related = bare.cli("context").stdout.partition("# Related tasks\n\n")[2]
    assert related.startswith(
        "- task-2: Buy servers (To Do; this task depends on it)\n"
        "- task-1: Choose a queue (Done; named in this task)\n  - Decision: One queue for all."
    )


@pytest.mark.parametrize(("trailer", "is_shown"), [("", True), ("\nExpires: 2020-01-01", False)])
def test_a_trailer_on_the_subject_goes_out_until_it_expires(bare, trailer, is_shown):
    bare.commit(message=f"Tune it\n\nConstraint: upload retries wait a second{trailer}")
    bare.task(1, "In Progress", "Retry uploads")
    assert ("wait a second" in bare.cli("context").stdout) == is_shown


def test_an_id_in_a_command_is_no_link_and_an_abandoned_task_is_called_archived(bare):
    bare.task(1, "Done", "Set up")
    bare.task(2, "In Progress", "Try queues", folder="archive/tasks")
    bare.task(3, "In Progress", "Paint the banner", body="Unlike `task-2`, see `backlog task view task-1`.")
    related = bare.cli("context").stdout.partition("# Related tasks\n\n")[2]
    assert related.startswith("- task-2: Try queues (archived; named in this task)\n\n")


def test_a_waiting_tasks_notes_are_not_offered(bare):
    bare.task(1, "To Do", "Retry uploads later")
    bare.cli("append", "1", "Decision: retry uploads twice.")
    bare.task(2, "In Progress", "Retry uploads")
    assert bare.cli("context").stdout == "# task-2: Retry uploads\n"


def test_what_a_related_task_taught_goes_out_whatever_its_words(repo):
    repo.start(title="Store invoice amounts", note="Rule: never use floats.")
    repo.task(1, "Done", "Store invoice amounts")
    repo.commit()
    repo.task(2, "In Progress", "Sum invoice amounts")
    assert "- Rule (advisory): never use floats. (learnt in task-1)" in repo.cli("context").stdout


def test_the_handover_brings_no_inferred_note_of_other_work(bare):
    notes = "## Implementation Notes\n\nKept the flags in `src/cli.py` sorted, because the help is printed from them."
    bare.task(1, "Done", "Sort flags", body=f"Sort.\n\n{notes}")
    bare.write("src/cli.py", "old\n")
    bare.commit(message="task-1: sort")
    bare.task(2, "In Progress", "Keep the flags sorted")
    bare.write("src/cli.py", "old\nnew\n")
    assert "Kept the flags" not in bare.cli("context").stdout
    assert "Kept the flags" in bare.cli("context", "--path", "src/cli.py").stdout
