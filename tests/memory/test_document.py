"""The memory document: parsing, and edits that keep every other byte."""

import random

import pytest

from backlog_memory import parse_memory_markdown
from backlog_memory.backlog.tasks import parse_task
from backlog_memory.base.text import decode, encode
from backlog_memory.memory import document, entries, header, knowledge
from backlog_memory.memory.document import parse
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.union import heal
from tests.scratch import memory_text

PIECES = [
    *(
        "# Task Memory: task-1",
        "**Task**: x",
        "**Last Updated**: 1",
        "## Notes",
        "##",
        "### Approach: a",
        "---",
        "task_id: task-1",
    ),
    *(
        "- 2025-01-01 10:00 - n",
        "- b",
        "  more",
        "1.",
        "```",
        "~~~~",
        "<!--",
        "-->",
        "",
        " ",
        "text",
        "<<<<<<< a",
        "=======",
        ">>>>>>> b",
    ),
    *("kind: rule", "forbid: (", "\ufeff", "\x0c", "\u2028", "| a |", "|---|", "**Result**: ❌"),
]
HOSTILE = [
    "## Heading\ntext",
    "a\n---\nb",
    "```\n## open fence",
    "{title} {x}",
    "- a\n- b",
    "a\n\n\nb",
    "<!-- open",
    "x\r## y",
    "<<<<<<< a\n=======\n>>>>>>> b",
    "a\n- 2025-01-01 10:00 - b",
]
FLOWSPEC = {
    "bold": (
        "# Task Memory: task-1\n\n**Created**: 2025-12-28 15:41\n**Last Updated**: 2025-12-28 15:41\n**Task**: "
        "Job\n\n## Context\n\n<!-- hint -->\n\n## Open Questions\n\n<!-- hint -->\n"
    ),
    "mixed": (
        "---\nupdated: 2025-12-28 15:41:26\n---\n# Task Memory: task-1\n\n**Last Updated**: 2025-12-28 15:41\n"
        "**Task**: Job\n\n## Open Questions\n"
    ),
    "early": (
        "---\ntask_id: task-1\ncreated: 2025-12-28 15:41\nupdated: '2025-12-28 15:41'\n---\n# Task Memory: "
        "task-1\n\nJob\n\n## Context\n\n\n\n## Open Questions\n\n"
    ),
    "current": (
        "---\ntask_id: task-1\nupdated: 2025-12-28 15:41\ntemplate: feature\n---\n# Task Memory: task-1\n\n"
        "Job\n\n## Critical Context (NEVER DELETE)\n"
        "<!-- hint -->\n\n### Goal\n<!-- hint -->\nAs a [role], I want [thing] so that [gain].\n\n### Scope\n"
        "**In Scope:**\n-\n\n**Severity**:\n\n"
        "### Criteria\n- [ ] AC#1:\n- [ ] Tests added\n\n## Key Decisions\n\n1.\n\n| Option | Cost |\n"
        "|---|---|\n| | |\n\n## Blocked/Open Questions\n-\n"
    ),
}


def random_texts(count):
    rng = random.Random(11)
    for _ in range(count):
        yield "".join(rng.choice(PIECES) + rng.choice(["\n", "\n", "\r\n", ""]) for _ in range(rng.randint(0, 14)))
        yield decode(rng.randbytes(rng.randint(0, 40)))


def test_any_text_parses_and_renders_to_the_same_bytes():
    for text in random_texts(1500):
        assert parse(text).render() == text
        assert isinstance(parse_memory_markdown(text)["sections"], list)
        assert isinstance(heal(text), str)
        assert parse_task("tasks/task-1.md", text).key
        try:
            assert knowledge.parse("k.md", text).kind in knowledge.KINDS
        except ValueError as error:
            assert str(error)


def test_any_bytes_survive_decoding():
    rng = random.Random(3)
    for _ in range(2000):
        data = rng.choice([b"", b"\xff\xfe", b"\xfe\xff", b"a\0b\0"]) + rng.randbytes(rng.randint(0, 9))
        assert encode(decode(data), like=data) == data


def test_appending_to_any_text_adds_the_entry_and_removes_nothing():
    for text in random_texts(700):
        after = entries.add_blocks(text, [("Notes", entries.note_block("Fresh.", "2025-02-02 10:00"))])
        remaining = iter(after)
        assert all(char in remaining for char in text), (text, after)
        assert any("Fresh." in entry.text for entry in entries_of(after)), (text, after)


@pytest.mark.parametrize("note", HOSTILE)
@pytest.mark.parametrize("as_approach", [False, True])
def test_appended_text_stays_one_entry(note, as_approach):
    block = (
        entries.approach_block(note, "rejected", note) if as_approach else entries.note_block(note, "2025-01-01 10:00")
    )
    text = entries.add_blocks(memory_text(body="## Notes\n\n## Last\n"), [("Notes", block)])
    text = entries.add_blocks(text, [("Notes", entries.note_block("After. ```", "2025-01-01 10:01"))])
    assert [(section["name"], len(section["entries"])) for section in parse_memory_markdown(text)["sections"]] == [
        ("Notes", 2),
        ("Last", 0),
    ]
    assert not document.find_conflicts(text)
    assert as_approach or entries_of(text)[0].note == note.replace("\r", "\n")


def test_odd_bullets_and_unknown_sections_survive():
    before = memory_text(body="## notes\n\n*  odd bullet  \n\n\n## Mine\n\nKeep.\n")
    after = entries.add_blocks(before, [("Notes", "- 2025-01-01 10:00 - a\n  b\n")])
    assert after == before.replace("bullet  \n", "bullet  \n- 2025-01-01 10:00 - a\n  b\n")


def test_what_counts_as_an_entry():
    body = (
        "## A\n\nOne\nparagraph.\n\n- two\n  - nested\n\n  more\n- three\n\n```\n## not a section\n\n```\n\n"
        "### Five\n\n- inside\n- 2025-01-01 10:00 - six\n"
    )
    assert [entry.text.split()[0] for entry in entries_of(body)] == ["One", "two", "three", "```", "###", "2025-01-01"]


@pytest.mark.parametrize("form", FLOWSPEC)
def test_flowspec_forms_are_read_and_appended_to_in_place(form):
    text = FLOWSPEC[form]
    assert entries_of(text) == []
    assert (header.read(text).task_id, header.read(text).title) == ("task-1", "Job")
    after = header.stamped(
        entries.add_blocks(text, [("Open Questions", "- 2026-01-01 10:00 - Why?\n")]), "2026-01-01T10:00:00Z"
    )
    assert [entry.note for entry in entries_of(after)] == ["Why?"]
    assert after.count("\n## ") == text.count("\n## ")
    assert header.read(after).updated == "2026-01-01T10:00:00Z"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n", [(2, 6)]),
        ("<<<<<<< HEAD\r\nx\r\n||||||| base\r\nw\r\n=======\r\ny\r\n>>>>>>> b\r\n", [(1, 7)]),
        ("x\n>>>>>>> leftover\n", [(2, 2)]),
        ("Title\n=======\n", []),
        ("```\n<<<<<<< HEAD\n=======\n>>>>>>> b\n```\n", []),
    ],
)
def test_conflict_markers(text, lines):
    assert [found[:2] for found in document.find_conflicts(text)] == lines
