"""The markdown context."""

from tests.samples import fill_memory
from tests.scratch import ACTIVE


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
        assert budget - 300 < len(text.encode()) <= budget and text.count(" - Note") == text.count("END")
        assert all(kept in text for kept in ("Decided.", "Why?", "Polling"))
        assert text.endswith(f"{200 - text.count('END')} entries of task-1. `backlog-memory view task-1` shows more.\n")
    assert len(bare.cli("context", "--budget", "200").stdout.encode()) <= 200


def test_the_branch_leads_and_the_others_share(bare):
    for number in (1, 2, 3):
        fill_memory(bare, number, Notes=[f"Of{number} {n} {'word ' * 20}" for n in range(10 if number == 3 else 200)])
    bare.task(4, "In Progress")
    bare.task(5, "To Do")
    bare.cli("append", "5", "Waiting.")
    bare.cli("sync")
    bare.git("switch", "-qc", "task-3")
    text = bare.cli("context").stdout
    assert (
        text.startswith("# task-3")
        and text.count("Of3") == 10
        and abs(text.count("- Of1") - text.count("- Of2")) <= 2 < text.count("Of1")
    )
    assert "# task-5" not in text and bare.cli("context", "4").stdout.partition("\n# Related")[0] == "# task-4: Job 4\n"
