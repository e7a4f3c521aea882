"""The builders' JSON."""

import json
import re
import time

import jsonschema
import pytest

from backlog_memory import ContextInjector
from backlog_memory.base import clock
from tests.samples import fill_memory, know
from tests.scratch import ACTIVE, CHECKOUT

SCHEMA = json.loads((CHECKOUT / "backlog_memory/memory-context.schema.json").read_text())


TRIMMING_ORDER = ["qaInsights", "historicalIssues", "reasoningPatterns", "architectureLessons", "governanceRules"]


def context(repo, *options):
    printed = repo.cli("context", "--format", "json", *options).stdout
    compiled = json.loads(printed)
    jsonschema.validate(compiled, SCHEMA)
    assert compiled["sizeBytes"] == len(printed.encode()) - 1
    return compiled


def test_an_empty_and_a_minimal_context(bare):
    assert not any(value for value in context(bare).values() if isinstance(value, list))
    bare.write(
        "backlog/memory/knowledge/db.md",
        (
            "# Decision: Use SQLite\n\n**Date**: 2025-03-04\n**Decision**: One file.\n**Rationale**: No server.\n"
            "**Tags**: #db #ops\n"
        ),
    )
    know(bare, "retry", "pattern", "successRate: 0.9\ntags: net, io")
    know(bare, "broken", "lesson", "tags: [")
    know(bare, "offline", "requirement")
    compiled = context(bare)
    assert [(item["pattern"], item["description"], item["rationale"]) for item in compiled["architectureLessons"]] == [
        ("Use SQLite", "One file.", "No server.")
    ]
    assert (compiled["reasoningPatterns"][0]["successRate"], compiled["reasoningPatterns"][0]["tags"]) == (
        0.9,
        ["net", "io"],
    )
    assert (compiled["projectRequirements"], sorted(compiled["memoryReferences"])) == (
        ["Offline: Text."],
        ["db", "offline", "retry"],
    )
    assert ContextInjector(bare.backlog).compile()["memoryReferences"] == compiled["memoryReferences"]
    assert "knowledge/broken.md is skipped" in bare.cli("context").stderr
    assert bare.json("search", "server")[0]["task_id"] == "db"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "checkout recent strict ui"),
        (["--advisory"], "advisory checkout recent strict ui"),
        (["--builder", "api"], "checkout recent strict"),
        (["--builder", "ui", "--module", "search"], "recent strict ui"),
    ],
)
def test_filters(bare, options, expected):
    for name in ("strict", "advisory", "deprecated"):
        know(bare, name, "rule", f"enforcement: {name}")
    know(bare, "ui", "lesson", "builders: [UI]")
    know(bare, "checkout", "qa", "modules: [checkout]")
    for name, days in (("recent", 29), ("old", 32)):
        know(bare, name, "issue", f"date: {clock.iso(time.time() - days * clock.DAY)[:10]}")
    assert sorted(context(bare, *options)["memoryReferences"]) == expected.split()


def test_rejected_approaches_of_other_tasks_are_issues(bare):
    bare.task(1, "In Progress")
    bare.task(2, "Done")
    refs = [
        bare.json("append", number, "Polling", "--result", "rejected", "--reason", "Slow.")["ref"] for number in "12"
    ]
    assert [
        (issue["id"], issue["description"], issue["resolution"]) for issue in context(bare)["historicalIssues"]
    ] == [(refs[1], "Polling", "Slow.")]


def test_an_over_full_context_is_trimmed_in_order(bare):
    fill_memory(bare, 1, Notes=[f"Note {n} {'word ' * 40}" for n in range(300)])
    for kind in ("rule", "lesson", "pattern", "issue", "qa"):
        for number in range(10):
            know(bare, f"{kind}-{number}", kind, "enforcement: strict", "é word " * 65)
    trimmed = []
    for budget in (50_000, 39_000, 28_000, 17_000, 6_000):
        compiled = context(bare, *["--budget", str(budget)] * (budget != 50_000))
        counts = [len(compiled[group]) for group in TRIMMING_ORDER]
        trimmed.append(next(at for at, count in enumerate(counts) if count))
        assert set(counts[trimmed[-1] + 1 :]) <= {10} and budget * 0.9 < compiled["sizeBytes"] <= budget
        assert len(json.dumps(compiled["taskMemory"])) <= budget / 3
        assert len(compiled["memoryReferences"]) == sum(counts) + len(compiled["taskMemory"])
        assert sum(compiled["omitted"].values()) == 350 - len(compiled["memoryReferences"])
    assert trimmed == [0, 1, 2, 3, 4]


def test_it_has_no_relevance_floor_and_gives_every_started_task(bare):
    know(bare, "fonts", "lesson")
    for number in (1, 2):
        fill_memory(bare, number, Notes=[f"Of {number}."])
    bare.git("switch", "-qc", "task-2")
    compiled = context(bare)
    assert [item["text"] for item in compiled["taskMemory"]] == ["2025-01-03 10:00 - Of 2.", "2025-01-03 10:00 - Of 1."]
    assert [lesson["id"] for lesson in compiled["architectureLessons"]] == ["fonts"]


def test_what_no_longer_holds_stays_out(bare):
    know(bare, "retired", "lesson", "retired: 2025-01-01")
    know(bare, "replaced", "lesson")
    know(bare, "current", "lesson", "supersedes: [replaced]")
    bare.task(1, "In Progress")
    bare.task(2, "Done")
    own = bare.json("append", "1", "Use Redis.")["ref"]
    other = bare.json("append", "2", "Polling", "--result", "rejected", "--reason", "Slow.")["ref"]
    bare.commit(message=f"Change course\n\nSupersedes: {own}, {other}")
    assert [ref for ref in context(bare)["memoryReferences"] if ref != "task-2"] == ["current"]


def test_a_memory_that_cannot_be_read_is_named(bare):
    fill_memory(bare, 1)
    bare.add(ACTIVE, "- A note.\n" * 600_000)
    assert "5 MB" in context(bare)["unreadable"]["task-1"]


def test_a_constraint_outlasts_later_progress(bare):
    fill_memory(bare, 1, Notes=["Constraint: 64 channels", *(f"Went on with step {n} of the work" for n in range(40))])
    context = bare.json("context", "--budget", "3000")
    assert "64 channels" in context["taskMemory"][0]["text"] and context["omitted"]["taskMemory"] > 20


@pytest.mark.parametrize("budget", ["1", "50", "200"])
def test_a_budget_too_small_names_the_smallest_that_works(bare, budget):
    refused = bare.cli("context", "--format", "json", "--budget", budget, status=2)
    smallest = int(re.search(r"Give at least (\d+)", refused.stderr)[1])
    assert context(bare, "--budget", str(smallest))["sizeBytes"] <= smallest
    bare.cli("context", "--format", "json", "--budget", str(smallest - 1), status=2)
