"""Decision records, read where they are."""

import random

import pytest

from backlog_memory.notes import from_record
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


BODY = "\n\n## Decision\n\nWe count in Redis.\n"
TABLE = "| Status | Date |\n|---|---|\n"


@pytest.mark.parametrize(
    ("opening", "status", "successor", "replaces"),
    [
        ("---\nstatus: superseded by ADR-0009\n---\n# Count", "superseded", "adr-9", ()),
        ("---\nstatus: accepted\nsupersedes: [ADR-1, ADR-3]\n---\n# Count", "accepted", "", ("adr-1", "adr-3")),
        ("# Count\n\n* **Status:** ✅ Accepted (2024-01-01)\n* Supersedes: 0001", "accepted", "", ("adr-1",)),
        ("# Count\n\n| Status | Rejected |\n|---|---|\n| Date | 2024-01-01 |", "rejected", "", ()),
        (f"{TABLE}| Proposed | 2024-01-01 |", "proposed", "", ()),
        (f"{TABLE}| Deprecated | 2025-01-01 |\n| Accepted | 2024-01-01 |", "deprecated", "", ()),
        (f"{TABLE}| Superseded by [ADR-9](009-new.md) | 2024-01-01 |", "superseded", "009-new", ()),
        ("# Count\n\n## Status\n\n~~Accepted~~ Superseded by ADR-0009", "superseded", "adr-9", ()),
        ("# Count\n\n## Status\n\n<del>Rejected</del>\nAccepted", "accepted", "", ()),
        ("# Count\n\n## Status\n\nAccepted 2024-01-01, superseded 2025-01-01 by ADR-9", "superseded", "adr-9", ()),
        ("# Count\n\n## Status\n\n- 2024-02-01: Accepted\n- 2024-01-01: Proposed", "accepted", "", ()),
        ("# Count\n\n## Status\n\nProposed → Accepted", "accepted", "", ()),
        ("# Count\n\n## Status\n\n- [x] Accepted\n- [ ] Rejected", "accepted", "", ()),
        ("# Count\n\n## Status\n\nAccepted. Rejected options are below.\n\nDeprecated calls go.", "accepted", "", ()),
        ("# Count\n\n## Status\n\nSuperseded in part by ADR-9", "accepted", "", ()),
        ("# Count\n\n## Status\n\nAccepted\n\nPartly supersedes ADR-1", "accepted", "", ()),
        ("# Count\n\n## Status\n\nSupercedes [1. Files](0001-files.md)", "accepted", "", ("0001-files",)),
        ("# Count\n\n## Status\n\nProposed\n\nSupersedes ADR-1", "proposed", "", ()),
        ("# Count\n\n## Status: On hold", "on hold", "", ()),
        (
            "# Count\n\n> **Note**\n> This ADR has been superseded by ADR-9.\n\nStatus: Accepted",
            "superseded",
            "adr-9",
            (),
        ),
        ("# Count\n\n:::note Superseded\n\nSee the next one.\n\n:::", "superseded", "", ()),
        ("# Count\n\n> Deprecated calls are counted too.", "accepted", "", ()),
        ("# [Deprecated] Count", "deprecated", "", ()),
        ("#\xa0Count\n\n##\xa0Status\n\nRejected", "rejected", "", ()),
        ("# Count (rejected)", "rejected", "", ()),
        ("# Count (deprecated calls too)", "accepted", "", ()),
        ("Count\n=====\n\nStatus\n------\n\nRejected", "rejected", "", ()),
        ('+++\nstatus = "rejected"\n+++\n# Count', "rejected", "", ()),
        ("---\nstatus: accepted\nsuperseded_by: ADR-9\n---\n# Count", "superseded", "adr-9", ()),
        ("---\nadr_status:\n  - deprecated\n---\n# Count", "deprecated", "", ()),
        ("# Count\n\n## Status\n\n2024-01-01\nrejected", "rejected", "", ()),
        ("# Count\n\n## Status\n\n1. Proposed on 01.01.2024\n2. Agreed on 02.02.2024", "accepted", "", ()),
        ("# Count\n\n## 📌 Status {#status}\n\nProposed | **Rejected** | Deprecated", "rejected", "", ()),
        ("# Count\n\n**Status**\n\n~Accepted~ Deprecated", "deprecated", "", ()),
        ("# Count\n\n**Date:** 2024-01-01 · **Status:** Rejected", "rejected", "", ()),
        ("# Count\n\nStatus - Deprecated", "deprecated", "", ()),
        ("# Count\n\n<table><tr><th>Status</th><td>Deprecated</td></tr></table>", "deprecated", "", ()),
        ("# Count\n\n![](https://img.shields.io/badge/status-deprecated-red)", "deprecated", "", ()),
        ("# Count\n\n_Superseded by ADR-9_", "superseded", "adr-9", ()),
        ("# Count\n\n:::warning\nThis decision has been superseded by ADR-9.\n:::", "superseded", "adr-9", ()),
        ("# Count\n\n- Status: Accepted\n- Superseded by: N/A\n- Supersedes:\n- Related: ADR-1", "accepted", "", ()),
        ("# Count\n\n## Supersedes\n\n- [Old](0001-old.md)\n- ADR-3", "accepted", "", ("0001-old", "adr-3")),
        ("| Status | Supersedes |\n|---|---|\n| Accepted | 0001 |", "accepted", "", ("adr-1",)),
        ("# Count\n\nStatus: Accepted, superseding ADR-1 (files) and ADR-3", "accepted", "", ("adr-1", "adr-3")),
        ("# Count\n\nSupersedes ADR-3 and extends ADR-1.", "accepted", "", ("adr-3",)),
        ("# Count\n\nSupersedes section 3 of ADR-1", "accepted", "", ()),
        ("# Count\n\nReplaces the job that ADR-1 mentions.", "accepted", "", ()),
        ("# 计数\n\n## 状态\n\n2025-03-02 提议", "proposed", "", ()),
    ],
)
def test_a_status_is_found_wherever_it_is_put(opening, status, successor, replaces):
    read = from_record.read_file(None, "/docs/adr/0002-count.md", opening + BODY, "")
    links = [(note.successor, note.supersedes) for note in read.notes] or [("", ())]
    assert (read.status, *links[0]) == (status, successor, replaces)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.rst",
            "#####\nCount\n#####\n\n:Status: Accepted\n\n.. A comment\n   goes on.\n\n"
            "Decision\n********\n\nWe use ``redis``.\n",
        ),
        (
            "a.adoc",
            "= Count\n:toc:\n\n== Status\n\nAccepted\n\n== Decision\n\nWe use `redis`.\n\n----\nnot prose\n----\n",
        ),
        ("0001-a.md", "# Count\n\nDate: 2024-01-01\n\nWe use `redis`.\n"),
        ("0001-a.md", "# Count\n\n## Stato\n\nAccepted\n\n## Scelta\n\nWe use `redis`.\n"),
    ],
)
def test_each_markup_gives_the_same_note(name, text):
    read = from_record.read_file(None, f"/docs/adr/{name}", text, "")
    assert [(note.kind, note.text) for note in read.notes] == [("decision", "Count — We use `redis`.")]


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("a.rst", "Count\n#####\n\n.. list-table::\n\n   * - Status\n     - Deprecated"),
        ("a.rst", "Count\n#####\n\n======  ==========\nStatus  Deprecated\n======  =========="),
        ("a.rst", "Count\n#####\n\n.. deprecated:: 2.0\n   See the next one."),
        ("a.adoc", "= Count\n\n|===\n|Status\n|Deprecated\n|==="),
        ("a.adoc", "= Count\n\n[WARNING]\n====\nThis ADR is deprecated.\n===="),
        ("a.adoc", "= Count\n\n.Status\nDeprecated"),
    ],
)
def test_the_tables_and_banners_of_other_markups_give_a_status(name, opening):
    assert from_record.read_file(None, f"/docs/adr/0002-{name}", f"{opening}\n\nWe count.\n", "").status == "deprecated"


def test_no_order_of_a_records_lines_breaks_the_reader():
    lines = f"{NYGARD}{MADR}{TABLE}+++\n---\n>\n2024-01-01\nby Jo\n|\n||\nSupersedes:\n====\n~~".split("\n")
    draw = random.Random(1)
    for name in draw.choices(["0002-a.md", "0002-a.rst", "0002-a.adoc"], k=600):
        read = from_record.read_file(None, f"/docs/adr/{name}", "\n".join(draw.choices(lines, k=14)), "")
        assert all(note.ref.startswith("ADR-0002#") for note in read.notes)


def test_a_whole_path_tells_apart_two_records_of_one_name(bare):
    records = {f"svc/{name}/docs/adr/0010-keys.md": f"# Keys\n\nWe keep them in {name}.\n" for name in "ab"}
    change(bare, "Add", records | {"a.py": "# See svc/b/docs/adr/0010-keys.md\n"})
    assert notes_for(bare, "a.py") == ["Keys — We keep them in b."]


def test_a_bare_file_name_names_a_record_and_a_date_may_be_in_words(bare):
    record = "# Count\n\nDate: March 4, 2020\n\nWe use Redis.\n"
    change(bare, "Add", {"docs/adr/0014-use-redis.md": record, "a.py": "# See 0014-use-redis.md\n"})
    assert [(one["text"], one["date"]) for one in bare.json("notes", "a.py")] == [
        ("Count — We use Redis.", "2020-03-04")
    ]


def test_a_successor_ends_the_record_of_its_own_folder_and_is_named(bare):
    old, new = (
        f"# {title}\n\nStatus: Accepted\n{more}{BODY}" for title, more in (("Old", ""), ("New", "Supersedes: ADR-1"))
    )
    change(
        bare, "Add", {"docs/adr/0001-old.md": old, "docs/adr/0002-new.md": new, "web/adr/0001-web.md": f"# Web{BODY}"}
    )
    rows = {row["text"][:3]: row for row in bare.json("notes", "--all")}
    assert {title: row["ended"] and row["ended"]["by"] for title, row in rows.items()} == {
        "Old": rows["New"]["ref"],
        "New": None,
        "Web": None,
    }
    assert rows["Web"]["date"] == bare.git("log", "-1", "--format=%cs", TZ="UTC").stdout.strip()


def test_what_could_not_be_understood_is_said(bare):
    files = {
        "0001-a.md": f"# A{BODY}",
        "0001-b.md": f"# B{BODY}",
        "0002-c.md": f"# C\n\nStatus: Draft{BODY}",
        "notes.md": "Words.\n",
    }
    change(
        bare, "Add", {f"docs/adr/{name}": text for name, text in files.items()} | {"a.py": "# ADR-7, adr/0001-b.md\n"}
    )
    assert notes_for(bare, "a.py") == ["B — We count in Redis."]
    assert [notice.partition(": ")[2] for notice in bare.json("doctor", status=None)["notices"]] == [
        "docs/adr/0002-c.md (its status is proposed), "
        "docs/adr/notes.md (its status is not given, and it has no number or decision).",
        "docs/adr/0001-a.md, docs/adr/0001-b.md.",
        "ADR-7 in a.py.",
    ]
