"""The data that the page is made from, without a browser."""

import pytest

from backlog_memory.reports import page
from tests.samples import CAUSE, know
from tests.scratch import Scratch, memory_text
from tests.steps import ask, change, code, merge, revert

APPROACHES = "## Approaches Tried\n\n### Approach: A heap\n\n**Result**: ✅\n\n### Approach: A set\n\n**Result**: ❌\n"


def remember(repo, decisions, notes=()):
    blocks = ("".join(f"- 2025-01-03 {text}\n" for text in own) for own in (decisions, notes))
    body = f"## Key Decisions\n\n{next(blocks)}\n{APPROACHES}\n## Notes\n\n{next(blocks)}"
    repo.write("backlog/memory/task-1.md", memory_text(1, body))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("page") / "repo")
    repo.git("remote", "add", "origin", "https://github.com/acme/shop")
    repo.task(1, "In Progress")
    remember(repo, ["11:00 - Later.", "10:00 - Earlier."])
    know(repo, "docs", "lesson", "paths: [docs/]\ndate: 2024-01-01")
    change(repo, "Begin", {"docs/a.txt": "a\n", "plain.txt": "p\n"})
    change(repo, "task-1: parse (#3)\n\nLimit: integers", {"app.py": code("parse", 8)})
    change(repo, f"Skip repeats\n\n{CAUSE}", {"feed.py": code("feed", 2)})
    change(repo, "Cache", {"feed.py": code("cache", 2)})
    revert(repo)
    return ask(repo, page.collect)


def test_each_note_has_its_kind_its_subject_and_its_link(data):
    url, fields = "https://github.com/acme/shop/pull/3", ("text", "kind", "task_id", "subject", "url", "worked")
    assert [tuple(note[name] for name in fields) for note in data["notes"]] == [
        ("Cache — reverted", "rejected", None, "", None, False),
        ("integers", "constraint", "task-1", "task-1: parse (#3)", url, False),
        ("Later.", "decision", "task-1", "", url, False),
        ("Earlier.", "decision", "task-1", "", url, False),
        ("A set", "rejected", "task-1", "", url, False),
        ("A heap", "decision", "task-1", "", url, True),
        ("Docs: Text.", "lesson", None, "", None, False),
        (f"Skip repeats — {CAUSE}", "reason", None, "", None, False),
    ]


def test_each_file_has_its_notes_its_counts_and_the_start_of_its_code(data):
    files = {one["path"]: (sorted(one["notes"]), one["commits"], list(one["code"])) for one in data["files"]}
    assert files == {
        "app.py": ([1, 2, 3, 4, 5], 1, [1, 2, 3, 4, 5, 6]),
        "docs/a.txt": ([6], 1, []),
        "feed.py": ([0, 7], 3, [1, 2]),
        "plain.txt": ([], 1, []),
    }


def test_the_rest_of_the_data(data):
    task = {"id": "task-1", "name": "task-1", "title": "Job 1", "status": "In Progress"}
    assert data["tasks"] == [task | {"path": "backlog/tasks/task-1 - Job-1.md"}]
    names = ("project", "has_backlog", "listed_cut", "placed_cut", "merged_decisions")
    assert [data[name] for name in names] == ["demo", True, None, None, []]


def test_only_decisions_that_two_branches_made_apart_are_grouped(repo):
    repo.start()
    repo.cli("append", "Decision: Known to both.")
    repo.commit()
    for branch in ("left", "right"):
        repo.git("switch", "-qc", branch, "main")
        repo.cli("append", "1", f"Decision: Go {branch}.")
        repo.cli("append", "1", f"Seen on the {branch}.")
        repo.commit(message=f"Step\n\nDecision: a trailer on the {branch}")
    for branch in ("left", "right"):
        merge(repo, branch)
    data = ask(repo, page.collect)
    groups = [sorted(data["notes"][at]["text"] for at in group) for group in data["merged_decisions"]]
    assert groups == [["Go left.", "Go right."]]


def test_beyond_its_limits_an_inferred_note_is_unchecked_and_then_left_out(bare, monkeypatch):
    monkeypatch.setattr(page, "MAX_PLACED", 1)
    monkeypatch.setattr(page, "MAX_INFERRED", 2)
    for day in (1, 2, 3):
        bare.write(f"{day}.py", code(f"day{day}", 2))
        bare.commit(message=f"Day {day}\n\n{CAUSE}", GIT_COMMITTER_DATE=f"2025-01-0{day}T12:00:00Z")
    data = ask(bare, page.collect)
    assert [(note["date"], note["state"]) for note in data["notes"]] == [
        ("2025-01-03", "live"),
        ("2025-01-02", "unchecked"),
    ]
    cuts = data["placed_cut"], data["listed_cut"]
    assert cuts == ({"count": 1, "since": "2025-01-03"}, {"count": 2, "since": "2025-01-02"})
