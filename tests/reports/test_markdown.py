"""Fitting the markdown context into its budget."""

import re

from backlog_memory.backlog.project import Project
from backlog_memory.commands.handover import as_markdown
from backlog_memory.reports import Request
from tests.samples import fill_memory, know
from tests.scratch import ACTIVE


def tasks_in(text):
    return re.findall(r"(?m)^# (task-\d+)", text)


def test_superseded_entries_stay_in_the_file_but_leave_the_context(bare):
    bare.task(1, "In Progress")
    ref = bare.json("append", "Use Redis\nfor all.")["ref"]
    bare.cli("append", "Use SQLite.", "--supersedes", ref)
    assert "Use Redis~~\n  ~~for all.~~" in bare.read(ACTIVE)
    assert "Redis" not in bare.cli("context").stdout and "SQLite" in bare.cli("context").stdout


def test_the_budget_keeps_what_lasts_and_says_what_was_cut(bare):
    fill_memory(
        bare,
        1,
        Notes=[f"Note {n} {'é' * 90} END" for n in range(200)],
        Key_Decisions=["Decided."],
        Open_Questions=["Why?"],
    )
    bare.cli("append", "Polling", "--result", "rejected")
    for budget in (9500, 2000, 600):
        text = bare.cli("context", *["--budget", str(budget)] * (budget != 9500)).stdout
        assert budget - 300 < len(text.encode()) <= budget and text.count("- Note") == text.count("END")
        assert all(kept in text for kept in ("Decided.", "Why?", "Polling"))
        assert text.endswith(f"{200 - text.count('END')} entries of task-1. `backlog-memory view task-1` shows more.\n")
    assert len(bare.cli("context", "--budget", "200").stdout.encode()) <= 200


def test_the_branchs_task_is_handed_over_and_the_others_are_only_named(bare):
    for number in (1, 2, 3):
        fill_memory(bare, number, Notes=[f"Of{number}"])
    bare.git("switch", "-qc", "task-3")
    text = bare.cli("context").stdout
    assert tasks_in(text) == ["task-3"] and "Of3" in text and "Of1" not in text
    assert "Also started: task-1, task-2." in text


def test_started_tasks_share_the_budget_when_none_leads(bare):
    for number in (1, 2, 3):
        fill_memory(bare, number, Notes=[f"Of{number} {n} {'word ' * 20}" for n in range(10 if number == 3 else 200)])
    bare.task(5, "To Do")
    text = bare.cli("context").stdout
    assert tasks_in(text) == ["task-1", "task-2", "task-3"]
    assert text.count("Of3") == 10 and text.count("Of1") > 20 and abs(text.count("Of1") - text.count("Of2")) <= 1


def test_every_strict_rule_goes_out_even_if_it_must_be_cut_short(bare):
    fill_memory(bare, 1, Notes=[f"Note {n} {'word ' * 30}" for n in range(200)])
    for number in range(30):
        know(bare, f"rule-{number}", "rule", "enforcement: strict", "Long reasons. " * 60)
    text = bare.cli("context").stdout
    assert text.count("- Rule (strict): ") == 30 and "Note 199" in text and len(text.encode()) <= 9500


def test_a_long_task_leaves_room_for_its_criteria_and_its_decisions(bare):
    fill_memory(bare, 1, Key_Decisions=["Decided."])
    paragraphs = "\n\n".join(f"Part {number}. {'字' * 4000}" for number in range(6))
    path = bare.task(1, "In Progress", body=f"{paragraphs}\n\n## Acceptance Criteria\n- [ ] Last of all")
    text = bare.cli("context").stdout
    assert all(kept in text for kept in ("Part 0.", "Decided.", "Last of all", f"part of `{path}`"))
    assert len(text.encode()) <= 9500


def test_any_budget_is_kept_and_names_the_task(bare):
    fill_memory(bare, 1, Key_Decisions=[f"Choice {n} {'é' * n}" for n in range(40)])
    bare.task(1, "In Progress", body="\n\n".join(f"Part {n} {'word ' * n}" for n in range(40)))
    know(bare, "binding", "rule", "enforcement: strict", "word " * 100)
    know(bare, "fonts", "lesson")
    for budget in (200, 230, *range(260, 3000, 170)):
        text = as_markdown(Project(bare.backlog), Request(budget=budget))
        assert len(text.encode()) <= budget and text.startswith("# task-1: Job 1\n") and "Left out" in text
