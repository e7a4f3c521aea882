"""Tying a note to files, and to the note that it replaces."""

import re

import pytest

from tests.scratch import ACTIVE, memory_text


def test_a_note_goes_with_the_files_that_it_is_tied_to(bare):
    bare.write("src/limit.py", "")
    bare.task(1, "In Progress")
    bare.commit()
    bare.cli("append", "Bursts are fine.", "--section", "decisions", "--path", "limit.py", cwd="src")
    assert "Bursts are fine.\n  About: `src/limit.py`\n\n## Approaches" in bare.read(ACTIVE)
    assert [note["text"] for note in bare.json("context", "--path", "src/limit.py")["notes"]] == ["Bursts are fine."]


@pytest.mark.parametrize("path", ["../outside.py", ".", "a`b"])
def test_a_path_that_cannot_be_cited_is_refused(bare, path):
    bare.task(1, "In Progress")
    bare.cli("append", "Note.", "--path", path, status=2)
    assert not bare.exists(ACTIVE)


def test_superseding_another_tasks_note_changes_only_this_memory(repo):
    repo.task(1, "In Progress")
    old = repo.json("append", "1", "Use Redis.")["ref"]
    repo.start(2)
    repo.cli("append", "2", "Use Postgres.", "--supersedes", old)
    assert repo.status() == [" M backlog/memory/task-2.md"]
    assert "Redis" not in repo.cli("context", "1").stdout


@pytest.mark.parametrize("writer", ["1", "2"])
def test_superseding_a_promoted_note_retires_its_lesson(repo, writer):
    repo.task(1, "In Progress")
    old = repo.json("append", "1", "Lesson: Retry at once.")["ref"]
    repo.task(1, "Done")
    repo.start(2)
    new = repo.json("append", writer, "Back off.", "--supersedes", old)["ref"]
    assert [row["reason"] for row in repo.json("knowledge", "list", "--all")] == [f"Superseded by {new}."]


def test_an_unknown_ref_is_refused(repo):
    repo.start()
    assert "No note has that ref" in repo.cli("append", "New.", "--supersedes", "task-9#00000000", status=1).said
    assert repo.status() == []


@pytest.mark.parametrize("options", [[], ["--result", "rejected", "--reason", "Slow."], ["--path", "backlog"]])
def test_the_same_note_twice_is_one_note_whenever_it_was_written(bare, options):
    bare.task(1, "In Progress")
    bare.cli("append", "1", "Poll each minute.", *options)
    bare.write(ACTIVE, re.sub(r"(?m)^- \d{4}", "- 2020", bare.read(ACTIVE)).replace("\n", "\r\n"))
    before, ref = bare.read(ACTIVE), bare.json("append", "1", "Poll each minute.", *options)["ref"]
    assert bare.read(ACTIVE) == before and "Poll each minute." in bare.json("view", ref)["text"]
    bare.cli("append", "1", "Poll each minute.", "--section", "Key Decisions")
    assert bare.read(ACTIVE).count("Poll each minute.") == 2


def test_one_text_in_two_sections_has_two_refs_in_every_view(bare):
    bare.task(1, "In Progress")
    bare.write(ACTIVE, memory_text(body="## Key Decisions\n\n- Use a queue.\n\n## Open Questions\n\n- Use a queue.\n"))
    refs = [entry["ref"] for section in bare.json("view", "1")["sections"] for entry in section["entries"]]
    assert refs == re.findall(r"\[(.*)\]", bare.cli("view", "1", "--refs").stdout)
    assert [bare.json("view", ref)["kind"] for ref in refs] == ["decision", "question"]
