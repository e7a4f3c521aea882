"""Citations, and the readers of memories and commit messages."""

import pytest

from backlog_memory.notes import from_commit, from_memory
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import canonical

COMMIT = "1a2b3c4" + "0" * 33


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Kept src/limit.py small.", ["src/limit.py"]),
        ("See `./src/limit.py:12` and (limit.py:30).", ["src/limit.py", "limit.py"]),
        (r"In src\core\limit.py.", ["src/core/limit.py"]),
        ("`docs/my notes.md` has it", ["docs/my notes.md"]),
        ("The Makefile and .gitignore", ["Makefile", ".gitignore"]),
        ("All of src/web/ moved", ["src/web"]),
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"]),
        (
            "`app/(shop)/cart/page.tsx` and app/(admin)/[[...all]]/a.tsx",
            ["app/(shop)/cart/page.tsx", "app/(admin)/[[...all]]/a.tsx"],
        ),
        ("`Shared Views/Row View (old).swift`", ["Shared Views/Row View (old).swift"]),
        ("Run `python tools/make.py`", ["python tools/make.py", "tools/make.py"]),
        ("`open()` on src/*.py", []),
        ("Read/write, e.g. v1.2 or https://example.com/a.md", []),
        ("`../outside.py` and /etc/hosts.conf", []),
    ],
)
def test_citations(text, paths):
    assert [anchor.path for anchor in citations(text)] == paths


def test_a_citation_keeps_its_lines():
    found = citations("`a.py:3-9`, `b.py#L4`, lib/c.py:5 and `d.py::run`")
    assert {anchor.path: anchor.lines for anchor in found} == {
        "a.py": (3, 9),
        "b.py": (4, 4),
        "lib/c.py": (5, 5),
        "d.py": None,
    }


@pytest.mark.parametrize(
    ("section", "entry", "kind", "text"),
    [
        ("Key Decisions", "- 2025-01-01 10:00 - A bucket.", "decision", "A bucket."),
        ("Open Questions", "- Per key?", "question", "Per key?"),
        ("Notes", "- Halfway there.", "note", "Halfway there."),
        ("Notes", "- **Lesson:** Pin it.", "lesson", "Pin it."),
        ("Key Decisions", "- Rule: No globals.", "constraint", "No globals."),
        (
            "Tried",
            "### Approach: A window\n**Result**: ❌ Rejected\n**Reason**: Bursts.",
            "rejected",
            "A window — Bursts.",
        ),
        ("Tried", "### Approach: A bucket\n**Result**: ✓ Success", "decision", "A bucket"),
        ("Notes", "- It is slow.\n  About: five minutes", "note", "It is slow.\nAbout: five minutes"),
    ],
)
def test_an_entry_has_the_kind_of_its_label_or_its_section(section, entry, kind, text):
    (note,) = from_memory.read("task-1", f"# Task Memory: task-1\n\n## {section}\n\n{entry}\n")
    assert (note.kind, note.text) == (kind, text)


def test_continuation_lines_become_links():
    (note,) = from_memory.read("task-1", "## Notes\n\n- New.\n  About: `a b`, `lib/`\n  Supersedes: task-2#ab\n")
    assert (note.text, note.paths, note.supersedes) == ("New.", ["a b", "lib"], ("task-2#ab",))


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("Rejected: a lock | it stalls\nSigned-off-by: A", [("rejected", "a lock — it stalls")]),
        (
            "Ruled-out: a lock | it\n  stalls\r\nWARN: slow",
            [("rejected", "a lock — it stalls"), ("constraint", "slow")],
        ),
        ("Limit: 64 channels, which the\nbroker sets", [("constraint", "64 channels, which the broker sets")]),
        ("* One\n\nDecision: poll\n* Two\n\nLesson: pin it\n\nThe end.", [("decision", "poll"), ("lesson", "pin it")]),
        ("commit 12\nDate: then\n\n    One\n\n    Directive: keep\n      order", [("constraint", "keep order")]),
        ("Decision: poll\n\nDecision: poll", [("decision", "poll")]),
        ("It was a hard\ndecision: we went on.", []),
        ("Tested: all\nConstraint:", []),
    ],
)
def test_trailers(body, notes):
    found = from_commit.read(COMMIT, f"Decision: a subject is no trailer\n\n{body}\n", "2025-01-01").notes
    assert [(note.kind, note.text) for note in found] == notes


def test_an_expiry_and_an_id_belong_to_their_own_block():
    message = "Squash\n\nLimit: one\nExpires: 2025/03/04\nRecord-Id: R-1\n\nLimit: two\nSupersedes: r-0 (the old way)\n"
    first, second = from_commit.read(COMMIT, message, "2025-01-01").notes
    assert (first.expires, "r-1" in first.names, first.supersedes) == ("2025-03-04", True, ())
    assert (second.expires, "r-1" in second.names, second.supersedes) == ("", False, ("r-0",))


def test_a_ref_has_one_spelling():
    assert [canonical(ref) for ref in ("TASK-007#AB12", COMMIT, f"{COMMIT}#cd")] == [
        "task-7#ab12",
        COMMIT,
        f"{COMMIT}#cd",
    ]
