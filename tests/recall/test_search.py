"""Whole results of searches, in one project that has a note of every source."""

import pytest

from backlog_memory.recall import search
from tests.samples import know
from tests.scratch import Scratch, memory_text
from tests.steps import ask, change, revert

RECORD = "# {}\n\n## Status\n\n{}\n\n## Decision\n\nWe will sell {}.\n"


def remember(repo, name, title, *notes):
    body = "## Notes\n\n" + "".join(f"- {note}\n" for note in notes)
    repo.write(f"backlog/memory/{name}.md", memory_text(int(name[-1]), body, title))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("search") / "repo")
    repo.task(1, "In Progress", "Crates", body="Pack pears and quinces.")
    remember(repo, "task-1", "Crates", "Pears bruise.", "~~Melons roll.~~", "Ripe plums split.")
    repo.task(2, "Done", "Ladders", body="Reach the cherries.")
    remember(repo, "archive/task-2", "Ladders", "Cherries stain.")
    know(repo, "figs", "lesson", body="Figs spoil.")
    know(repo, "dates", "lesson", "retired: 2025-01-01", body="Dates keep.")
    repo.write("docs/adr/0001-limes.md", RECORD.format("Limes", "Accepted", "limes by the bag"))
    repo.write("docs/adr/0002-lemons.md", RECORD.format("Lemons", "Deprecated", "kumquats by the bag"))
    change(repo, "Begin", {})
    change(repo, "Weigh\n\nLimit: grapes by the kilo", {"a.py": "1\n"})
    change(repo, "Wash the apricots", {"a.py": "2\n"})
    change(repo, "task-2: dry the cherries", {"a.py": "3\n"})
    change(repo, "Peel mangoes\n\nDecision: papayas too", {"a.py": "4\n"})
    revert(repo)
    return repo


def found(repo, query, scope="active", limit=9):
    hits, widened = ask(repo, lambda index: search.find(index, query, scope, limit))
    return [" | ".join(filter(None, (hit.kind, hit.snippet, hit.status))) for hit in hits] + ["widened"] * widened


@pytest.mark.parametrize(
    ("query", "scope", "expected"),
    [
        ("pear", "active", ["memory | Pears bruise."]),
        ("pear", "all", ["memory | Pears bruise."]),
        ("pear", "archived", []),
        ("quinces", "active", ["task | Pack pears and quinces.", "widened"]),
        ("crates", "all", ["memory | Crates"]),
        ("cherries", "active", ["memory | Cherries stain.", "widened"]),
        ("cherries", "archived", ["memory | Cherries stain."]),
        ("melons", "active", []),
        ("figs", "active", ["knowledge | Figs spoil."]),
        ("dates", "all", []),
        ("limes bag", "active", ["record | Limes — We will sell limes by the bag. | accepted"]),
        ("kumquats", "all", []),
        ("grapes", "active", ["commit | grapes by the kilo"]),
        ("grapes", "archived", []),
        ("apricots", "active", ["commit | Wash the apricots", "widened"]),
        ("papayas", "all", []),
        ("plums ripe", "active", ["memory | Ripe plums split."]),
        ('"plums ripe"', "active", []),
        ("plums bananas", "active", ["memory | Ripe plums split."]),
        ('"bananas" plums figs', "active", []),
        ("plu*", "active", ["memory | Ripe plums split."]),
        ("plu", "active", []),
        ("* -", "active", []),
        ("2", "active", ["task | Reach the cherries."]),
    ],
)
def test_what_a_query_finds(shop, query, scope, expected):
    assert found(shop, query, scope) == expected


def test_a_memory_speaks_for_its_task_though_others_rank_between_them(bare):
    bare.task(1, "Done", "Pears pears", body="Pears.")
    bare.task(2, "Done", "Pears and plums", body="Plums.")
    remember(bare, "task-1", "Job", "Among many other things that were tried on the way, there were pears.")
    assert [hit.partition(" | ")[0] for hit in found(bare, "pears", "all", 1)] == ["memory"]


def test_a_commit_with_a_written_note_leads_a_plain_one_and_follows_a_file(bare):
    bare.task(1, "Done", "Pears")
    for message in ("Sort pears\n\nLimit: by size", "Pears"):
        change(bare, message, {"a.py": "1\n"})
    assert found(bare, "pears", "all") == ["task | Pears", "commit | by size", "commit | Pears"]


@pytest.mark.parametrize(("before", "opening"), [(0, "needle"), (30, "hay hay"), (100, "…" + "hay " * 19 + "needle")])
def test_a_long_passage_is_cut_from_a_little_before_the_match(bare, before, opening):
    bare.task(1, "Done", body="hay " * before + "needle" + " hay" * 100)
    (hit,) = found(bare, "needle", "all")
    assert hit.startswith(f"task | {opening}") and "needle" in hit and len(hit) <= len("task | …") + 300
