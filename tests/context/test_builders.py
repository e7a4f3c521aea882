"""The builders' JSON, and pull requests."""

import json
import time

import jsonschema
import pytest

from backlog_memory import ContextInjector
from backlog_memory.base import clock
from tests.samples import class_rule, fill_memory, know
from tests.scratch import CHECKOUT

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
    shown = bare.cli("context")
    assert "Use SQLite: One file. Why: No server." in shown.stdout and "knowledge/broken.md is skipped" in shown.stderr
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


def test_pr_section_and_verify(bare):
    class_rule(bare)
    know(bare, "caching", "lesson")
    bare.start()
    bare.write("src/a.tsx", "fine\n")
    bare.commit()
    section = bare.cli("pr-section", "--range", "HEAD^..HEAD").stdout
    assert section.count("\n### ") == 4 and "✓ No class components" in section and "- `caching`" in section
    bare.cli("verify", "-", stdin=f"# Title\r\n\r\n{section}")
    assert "invented" in bare.cli("verify", "-", stdin=section + "- `invented`\n", status=1).said
    bare.add("src/a.tsx", "extends Component\n")
    bare.commit()
    for failing in (
        bare.cli("pr-section", "--range", "HEAD^..HEAD").stdout,
        bare.cli("rules", "--range", "HEAD^..HEAD", "--format", "json", status=1).stdout,
    ):
        assert "No class components" in bare.cli("verify", "-", stdin=failing, status=1).stdout
    bare.cli("verify", "-", "--range", "HEAD^..HEAD", stdin=section, status=1)
    bare.cli("verify", "-", stdin=json.dumps({"memoryReferencesUsed": context(bare)["memoryReferences"]}))
