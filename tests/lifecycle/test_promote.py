"""Notes that outlive their task."""

import pytest


@pytest.mark.parametrize("ending", [("Done", "tasks"), ("In Progress", "archive/tasks"), ("Archived", "tasks")])
def test_closing_a_task_promotes_its_lessons_once(repo, ending):
    repo.remove(repo.start(note="Lesson: Retry with jitter."))
    repo.task(1, "In Progress")
    repo.cli("append", "**Rule:** No sleeps in tests.")
    repo.commit()
    repo.remove(repo.task(1, "In Progress"))
    path = repo.task(1, ending[0], folder=ending[1])
    repo.commit()
    rule, lesson = repo.git("ls-files", "backlog/memory/knowledge").stdout.split()
    assert (
        "enforcement: advisory" in repo.committed(rule)
        and "source: task-1#" in repo.committed(lesson)
        and repo.status() == []
    )
    repo.git("rm", "-q", rule, path)
    for status in ("In Progress", "Done"):
        repo.task(1, status)
        repo.commit()
    assert repo.git("ls-files", "backlog/memory/knowledge").stdout.split() == [lesson]


def test_a_constraint_becomes_an_advisory_rule_and_a_retired_one_is_not_promoted_again(repo):
    repo.start(note="Constraint: Amounts are whole cents.")
    repo.task(1, "Done")
    repo.commit()
    (rule,) = repo.json("knowledge", "list")
    assert rule["kind"] == "rule" and "enforcement: advisory" in repo.committed(rule["path"])
    repo.cli("knowledge", "retire", rule["id"], "--reason", "Decimals now.")
    for status in ("In Progress", "Done"):
        repo.task(1, status)
        repo.commit()
    assert repo.json("knowledge", "list") == []
