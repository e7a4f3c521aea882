"""Decision records, read where they are."""

import pytest

from tests.steps import change, code, notes_for, placed

NYGARD = """# 2. Keep sessions in Redis

Date: 2024-06-01

## Status

{status}

## Context

There are two web hosts.

## Decision

`src/session.py` talks to Redis.
"""
MADR = """---
status: accepted
---
# Pick a queue

## Considered Options

* Option 1: Kafka
* Option 2: Postgres tables
* Option 3: Files on disk

## Decision Outcome

Chosen option: "{chosen}", because we run it already.

## Pros and Cons of the Options

### Option 1: Kafka

* Good, because it scales
* Bad, because nobody here has run it
"""
DECISION = "Keep sessions in Redis — `src/session.py` talks to Redis."


def hits(repo, query):
    return [(hit["task_id"], hit["status"]) for hit in repo.json("search", query) if hit["kind"] != "commit"]


@pytest.mark.parametrize(
    ("written", "status", "kinds"),
    [
        ("Accepted", "accepted", ["decision"]),
        ("Accepted\n\nSupersedes [1. Files](0001-files.md)", "accepted", ["decision"]),
        ("**Rejected**", "rejected", ["rejected"]),
        ("Proposed", "proposed", []),
        ("Deprecated", "deprecated", []),
        ("Accepted\n\nSuperceded by [3. Cookies](0003-cookies.md)", "superseded", []),
    ],
)
def test_the_status_decides(bare, written, status, kinds):
    change(bare, "Add", {"docs/adr/0002-redis.md": NYGARD.format(status=written), "src/session.py": "pass\n"})
    assert [note["kind"] for note in bare.json("context", "--path", "src/session.py")["notes"]] == kinds
    assert hits(bare, "Keep sessions in Redis") == [("ADR-0002", status)]


@pytest.mark.parametrize(
    ("path", "is_read"),
    [
        ("backlog/decisions/decision-2 - Redis.md", True),
        ("packages/web/doc/ADR/0002-redis.md", True),
        ("docs/decisions/storage/0002-redis.md", True),
        ("notes/choices/0002-redis.md", True),
        ("docs/0002-redis.md", False),
        ("docs/adr/adr-template.md", False),
        ("docs/adr/README.md", False),
        ("packages/web/integration-tests/project/docs/adr/0002-redis.md", False),
    ],
)
def test_where_records_are_kept(bare, path, is_read):
    bare.settings("decision_folders: [notes/choices]\n")
    change(
        bare,
        "Add",
        {path: "\ufeff" + NYGARD.format(status="Accepted").replace("\n", "\r\n"), "src/session.py": "pass\n"},
    )
    assert notes_for(bare, "src/session.py") == [DECISION] * is_read


def test_a_record_counts_before_it_is_committed_and_not_once_it_is_deleted(bare):
    bare.write("docs/adr/0002-redis.md", NYGARD.format(status="Accepted"))
    assert hits(bare, "hosts") == [("ADR-0002", "accepted")]
    bare.remove("docs/adr/0002-redis.md")
    assert hits(bare, "hosts") == []


@pytest.mark.parametrize("chosen", ["Postgres tables", "Option 2", "Use the tables of Postgres"])
def test_each_option_that_lost_is_a_rejection_after_the_decision(bare, chosen):
    change(bare, "Add", {"docs/adr/0007-queue.md": MADR.format(chosen=chosen), "queue.py": "# See ADR-7.\n"})
    assert notes_for(bare, "queue.py") == [
        f'Pick a queue — Chosen option: "{chosen}", because we run it already.',
        "Kafka, for “Pick a queue” — nobody here has run it",
        "Files on disk, for “Pick a queue”",
    ]


def test_no_option_is_called_rejected_if_the_chosen_one_cannot_be_told(bare):
    change(bare, "Add", {"docs/adr/0007-queue.md": MADR.format(chosen="The middle one"), "queue.py": "# ADR 0007\n"})
    assert len(notes_for(bare, "queue.py")) == 1


def test_a_commit_that_names_a_record_ties_it_to_its_lines(bare):
    change(bare, "Begin", {"docs/adr/0002-redis.md": NYGARD.format(status="Accepted"), "store.py": code("old", 5)})
    change(bare, "Use Redis, as ADR-0002 says", {"store.py": code("redis", 3)})
    assert (placed(bare, "store.py:7"), placed(bare, "store.py:2")) == ({DECISION: [[6, 8]]}, {})


def test_a_number_means_the_record_of_the_nearest_package(bare):
    records = {
        f"{name}/docs/adr/0002-x.md": NYGARD.format(status="Accepted").replace("Redis", name) for name in ("web", "api")
    }
    change(bare, "Add", records | {"api/a.py": "# ADR-2\n"})
    assert notes_for(bare, "api/a.py") == [DECISION.replace("Redis", "api")]


def test_a_record_on_the_tasks_subject_is_in_its_handover(bare):
    change(bare, "Add", {"docs/adr/0002-redis.md": NYGARD.format(status="Accepted")})
    bare.task(1, "In Progress", "Expire sessions in Redis", body="Sessions in Redis never expire.")
    bare.task(2, "In Progress", "Paint the logo", body="Blue.")
    assert ["talks to Redis" in bare.cli("context", number).stdout for number in "12"] == [True, False]


def test_search_covers_the_backlogs_documents_and_every_commit(bare):
    commit = change(
        bare,
        "Skip mounts\n\n- fileserver",
        {"backlog/docs/ops/doc-1 - Deploy.md": "---\nid: doc-1\ntitle: Deploy\n---\nUse canaries.\n"},
    )
    found = [
        [(hit["task_id"], hit["kind"]) for hit in bare.json("search", word)]
        for word in ("canaries", "mounts", "fileserver")
    ]
    assert found == [[("doc-1", "doc")], [(commit, "commit")], [(commit, "commit")]]
