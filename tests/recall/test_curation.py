"""Listing notes, looking one up, and taking one back."""

import pytest

from tests import fakes
from tests.samples import class_rule, know
from tests.steps import change, code, done, notes_for, rewrite

CAUSE = "The broker dropped messages, because the queue had no bound."
RECORD = "# 1. Use a queue\n\n## Status\n\nAccepted\n\n## Decision\n\n`queue.py` holds it.\n"


@pytest.fixture
def noted(bare):
    """One note of each source about queue.py, and one that is inferred from a commit."""
    done(bare, 2, "Kept one consumer because ordering matters to the ledger.")
    bare.task(1, "In Progress")
    bare.write("queue.py", code("queue", 6))
    message = f"task-2: bound the queue\n\n{CAUSE}\n\nLimit: 64 channels"
    bare.commit("--author", "Commit Author <author@example.com>", message=message)
    bare.cli("append", "1", "Polling", "--result", "rejected", "--reason", "Felt slow.", "--path", "queue.py:2-3")
    know(bare, "acks", "lesson", "date: 2020-01-01", body="Ack late in queue.py.")
    change(bare, "Keep notes", {"docs/adr/0001-queue.md": RECORD})
    return bare


def refs(repo, *options):
    return [note["ref"] for note in repo.json("notes", *options)]


def test_notes_of_every_source_are_listed_newest_first(noted):
    rows = noted.json("notes")
    assert sorted(row["source"] for row in rows) == ["commit", "commit", "knowledge", "memory", "record", "task"]
    assert [row["date"] for row in rows] == sorted((row["date"] for row in rows), reverse=True)
    (limit,) = noted.json("notes", "--kind", "constraint")
    expected = {"task_id": "task-2", "author": "Commit Author", "state": "live", "path": "queue.py", "lines": [[1, 6]]}
    assert {key: limit[key] for key in expected} == expected and "@" not in noted.cli("notes").stdout


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (("--source", "commit"), 2),
        (("--task", "2"), 3),
        (("--since", "2021-01-01", "--source", "knowledge"), 0),
        (("--since", "1 Jan 2020", "--source", "knowledge"), 1),
        (("--limit", "2"), 2),
        (("queue.py",), 6),
        (("queue.py:5",), 5),
        (("docs",), 0),
        (("--stale",), 0),
    ],
)
def test_each_filter(noted, options, count):
    assert len(refs(noted, *options)) == count


def test_stale_notes_are_listed_though_no_agent_gets_the_inferred_ones(noted):
    rewrite(noted, "Rework", {"queue.py": code("other", 6)})
    assert sorted(row["source"] for row in noted.json("notes", "--stale")) == [
        "commit",
        "commit",
        "knowledge",
        "record",
        "task",
    ]


def test_a_memorys_note_has_the_author_who_first_committed_it(noted):
    noted.cli("append", "1", "Second thought.")
    noted.commit("--author", "second@example.com <second@example.com>")
    authors = {row["text"]: row["author"] for row in noted.json("notes", "--source", "memory")}
    assert authors == {
        "Second thought.": "second",
        "Polling — Felt slow.": noted.git("log", "-1", "--format=%an", "HEAD~").stdout.strip(),
    }


def test_deliveries_are_counted_and_listing_is_none(noted):
    for _ in range(2):
        notes_for(noted, "queue.py:2")
    noted.cli("context", "1")
    assert [row["delivered"] for row in noted.json("notes", "--source", "memory")] == [3]


def test_every_ref_can_be_viewed_and_retired_and_deleting_the_file_undoes_it(noted):
    for row in noted.json("notes"):
        assert row["text"] in noted.cli("view", f"[{row['ref']}]").stdout
        path = noted.json("retire", row["ref"], "--reason", "It was never so.")["path"]
        assert row["text"] not in notes_for(noted, "queue.py") and row["ref"] not in refs(noted)
        assert noted.json("view", row["ref"])["ended"] == {"cause": "retired", "by": path, "reason": "It was never so."}
        assert not noted.json("retire", row["ref"], "--reason", "Again.")["changed"]
        noted.remove(path)
        assert row["text"] in notes_for(noted, "queue.py")


def test_a_view_has_the_code_and_what_was_replaced(noted):
    (old,) = refs(noted, "--kind", "constraint")
    new = noted.json("append", "1", "Limit: 128 channels", "--path", "queue.py:4", "--supersedes", old)["ref"]
    said = noted.cli("view", new).stdout
    assert f"Replaces {old}: Constraint: 64 channels" in said and "4  queue_total_4 = " in said
    assert f"Superseded by {new}: 128 channels" in noted.cli("view", old).stdout
    assert f"[{new}]" in noted.cli("view", "1", "--refs").stdout and new not in noted.cli("view", "1").stdout


def test_a_retirement_outlasts_a_squash_and_a_new_number(bare):
    bare.task(1, "In Progress")
    bare.commit()
    bare.git("switch", "-qc", "side")
    bare.cli("append", "1", "Keep queue.py flat.")
    change(bare, f"Bound the queue\n\n{CAUSE}\n\nLimit: 64 channels", {"queue.py": code("queue", 6)})
    for ref in refs(bare):
        bare.cli("retire", ref, "--reason", "Wrong.")
    bare.commit()
    bare.git("switch", "-q", "main")
    bare.git("merge", "-q", "--squash", "side")
    bare.git("commit", "-q", "--no-edit")
    bare.git("mv", "backlog/memory/task-1.md", "backlog/memory/task-5.md")
    bare.git("rm", "-rqf", "backlog/tasks")
    bare.task(5, "In Progress", "Job 1", created="2025-01-01 10:01")
    assert (len(refs(bare, "--all")), refs(bare)) == (3, [])


def test_two_branches_can_retire_one_note_without_a_conflict(noted):
    noted.git("branch", "side")
    for branch in ("side", "main"):
        noted.git("switch", "-q", branch)
        noted.cli("knowledge", "retire", "acks", "--reason", f"Wrong, says {branch}.")
        noted.commit()
    noted.git("merge", "-q", "--no-edit", "side")
    assert noted.json("knowledge", "list") == [] and "acks" not in refs(noted)


def test_a_retired_rule_stops_no_commit(bare):
    class_rule(bare)
    bare.write("src/a.tsx", "class A extends Component {}\n")
    bare.git("add", "-A")
    bare.cli("rules", status=1)
    bare.cli("retire", *refs(bare), "--reason", "Classes are fine.")
    bare.cli("rules")


def test_what_cannot_be_retired_writes_nothing(noted):
    ref, commit = refs(noted, "--kind", "constraint")[0], refs(noted, "--source", "commit")[0][:7]
    assert fakes.token() not in noted.cli("retire", ref, "--reason", fakes.token(), status=1).said
    assert "is empty" in noted.cli("retire", ref, "--reason", " ", status=2).stderr
    assert "several notes" in noted.cli("retire", commit, "--reason", "No.", status=2).stderr
    assert "No note has that ref" in noted.cli("retire", "task-1#00000000", "--reason", "No.", status=1).stderr
    assert not noted.status()


def test_code_is_masked(bare):
    token = fakes.token()
    change(bare, "Begin\n\nLimit: one key", {"a.py": f"key = '{token}'\n"})
    said = bare.cli("view", *refs(bare)).stdout
    assert "key = " in said and token not in said


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("enforcment=strict", "Did you mean `enforcement`"),
        ("owner=web", "`owner` is kept, but has no effect"),
        ("paths=app/[id]/a.ts", r"app/\[id\]"),
        ("paths=apps/**", "matches no file"),
        ("paths=app/**", ""),
        ("successRate=0.5", ""),
    ],
)
def test_a_rule_that_would_do_less_than_it_seems_is_named(bare, setting, warning):
    bare.write("app/[id]/a.ts", "")
    said = bare.cli("learn", "rule", "No eval", "--set", setting).stderr
    assert warning in said if warning else not said


def test_a_number_alone_is_no_note(noted):
    assert "The note is missing" in noted.cli("append", "2", status=2).stderr


def test_an_inferred_note_is_not_about_the_lock_file_that_came_with_it(bare):
    change(bare, f"Bound the queue\n\n{CAUSE}", {"queue.py": code("queue", 3), "uv.lock": "pinned\n"})
    assert [place["path"] for note in bare.json("notes") for place in note["places"]] == ["queue.py"]


def test_finishing_a_task_does_not_make_its_description_mine(bare):
    for status, author in (("To Do", "Ann"), ("Done", "Bo")):
        bare.task(1, status, body=CAUSE, extra="updated_date: '2025-06-01'\n")
        bare.commit(GIT_AUTHOR_NAME=author)
    assert [(note["author"], note["date"]) for note in bare.json("notes")] == [("Ann", "2025-01-01")]


def test_only_a_note_beside_the_supersedes_line_is_quoted_as_the_successor(bare):
    change(bare, "Add\n\nDecision: totals are floats", {"a.py": "total = 1.0\n"})
    (old,) = bare.json("notes")
    ender = change(bare, f"Use cents\n\nDecision: logs are JSON\n\nNow the totals.\n\nSupersedes: {old['ref']}", {})
    assert bare.json("view", old["ref"])["ended"] == {"cause": "superseded", "by": ender, "reason": "Use cents"}
