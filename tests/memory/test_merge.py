"""The three-way merge, as a pure function."""

import random
from collections import Counter

import pytest

from backlog_memory.memory import document, entries, header
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.merge import belong_together, merge
from backlog_memory.memory.union import heal
from tests.memory.test_document import FLOWSPEC, random_texts
from tests.scratch import memory_text

APPROACH = "### Approach: Cache\n**Result**: {}\n**Reason**: {}\n"


def notes(*lines, **options):
    return memory_text(body="## Notes\n\n" + "".join(lines), **options)


def at(minute, text):
    return f"- 2025-01-03 10:{minute:02} - {text}\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (
            [at(1, "a")],
            [at(1, "a"), at(2, "b"), at(5, "e")],
            [at(1, "a"), at(3, "c")],
            [at(1, "a"), at(2, "b"), at(3, "c"), at(5, "e")],
        ),
        ([at(1, "a"), at(2, "b")], [at(1, "a")], [at(1, "a"), at(2, "b"), at(3, "c")], [at(1, "a"), at(3, "c")]),
        ([at(1, "a")], [at(2, "b")], [at(3, "c")], [at(2, "b"), at(3, "c")]),
        ([], [at(1, "same"), at(2, "b")], [at(1, "same")], [at(1, "same"), at(2, "b")]),
        (["- a\n", "- b\n", "- c\n"], ["- c\n", "- a\n", "- b\n"], ["- a\n", "- b\n"], ["- a\n", "- b\n"]),
        (
            [APPROACH.format("?", "slow")],
            [APPROACH.format("ok", "slow")],
            [APPROACH.format("?", "fast")],
            [APPROACH.format("ok", "fast")],
        ),
        (
            [at(1, "old")],
            [entries.struck(at(1, "old")), at(3, "new")],
            [at(1, "old"), at(2, "b")],
            [entries.struck(at(1, "old")), at(2, "b"), at(3, "new")],
        ),
    ],
)
def test_clean_merges(base, ours, theirs, expected):
    assert merge(notes(*base), notes(*ours), notes(*theirs)) == (notes(*expected), 0)
    assert merge(notes(*base), notes(*theirs), notes(*ours)) == (notes(*expected), 0)


@pytest.mark.parametrize("theirs", [at(2, "Use files"), ""])
def test_a_true_clash_marks_that_entry_alone(theirs):
    text, clashes = merge(
        notes(at(1, "a"), at(2, "Use Redis")),
        notes(at(1, "a"), at(2, "Use SQL"), at(4, "d")),
        notes(at(1, "a"), theirs, at(3, "c")),
    )
    assert clashes == 1
    assert [found[2:] for found in document.find_conflicts(text)] == [(at(2, "Use SQL"), theirs)]
    assert [entry.note for entry in entries_of(document.without_markers(text, keep_sides=False))] == ["a", "c", "d"]


def test_two_creations_give_one_file_with_the_widest_stamps():
    ours = notes(at(1, "a"), updated="2025-03-01T00:00:00Z")
    theirs = notes(at(2, "b"), "\n## Mine\n\nText.\n").replace("**Created**: 2025-01-02", "**Created**: 2024-12-01")
    text, clashes = merge("", ours, theirs)
    assert (clashes, header.read(text).created, header.read(text).updated) == (
        0,
        "2024-12-01T00:00:00Z",
        "2025-03-01T00:00:00Z",
    )
    assert [(entry.section, entry.note) for entry in entries_of(text)] == [
        ("Notes", "a"),
        ("Notes", "b"),
        ("Mine", "Text."),
    ]


@pytest.mark.parametrize("form", FLOWSPEC)
def test_flowspec_forms_merge(form):
    base = FLOWSPEC[form]
    ours, theirs = (
        header.stamped(entries.add_blocks(base, [("Open Questions", at(n, f"q{n}"))]), f"2026-01-0{n}T00:00:00Z")
        for n in (1, 2)
    )
    assert merge(base, ours, theirs) == (
        header.stamped(entries.add_blocks(ours, [("Open Questions", at(2, "q2"))]), "2026-01-02T00:00:00Z"),
        0,
    )


def test_knowledge_files_merge_by_key_and_paragraph():
    base = "---\nkind: rule\nenforcement: advisory\ntags: [a]\n---\n# Rule\n\nFirst.\n"
    merged = merge(base, base.replace("advisory", "strict"), base.replace("[a]", "[a, b]") + "\nSecond.\n")
    assert merged == (base.replace("advisory", "strict").replace("[a]", "[a, b]") + "\nSecond.\n", 0)
    assert merge(base, base.replace("advisory", "strict"), base.replace("advisory", "deprecated")).clashes == 1


def test_different_tasks_do_not_belong_together():
    assert belong_together(notes(), notes(title="New title"), notes().replace("task-1", "task-9"))
    assert not belong_together(notes(), notes(number=2), notes(at(1, "a")))
    assert not belong_together("", notes(title="One"), notes(title="Another"))


def test_healing_what_union_leaves():
    doubled = notes(at(1, "a"), "\n## Notes\n\n", at(1, "a"), at(2, "b")).replace(
        "**Last", "**Last Updated**: 2025-06-01T00:00:00Z\n**Last"
    )
    assert heal(doubled) == notes(at(1, "a"), at(2, "b"), updated="2025-06-01T00:00:00Z")
    assert heal(notes(at(1, "a")) + notes(at(2, "b"))) == notes(at(1, "a"), at(2, "b"))
    assert heal(notes("**Task**: ask around\n")) == notes("**Task**: ask around\n")


def test_merging_with_an_unchanged_side_changes_no_byte():
    texts = list(random_texts(200))
    for base, text in zip(texts, texts[1:] + texts[:1], strict=True):
        assert merge(base, text, text) == merge(base, text, base) == merge(base, base, text) == (text, 0)


def _grow(rng, text, side):
    added = []
    for number in range(rng.randint(1, 4)):
        note = f"{side} note {number}" + rng.choice(["", "\n## more\n\ntext"])
        block = rng.choice(
            [
                entries.note_block(note, f"2025-02-{len(side):02} 10:{rng.randrange(60):02}"),
                entries.approach_block(note, "rejected", note),
            ]
        )
        text = entries.add_blocks(text, [(rng.choice(["Notes", "Key Decisions", "Own", side]), block)])
        added.append(block)
    return text, added


@pytest.mark.parametrize("seed", range(4))
def test_no_entry_is_lost_doubled_or_brought_back(seed):
    rng = random.Random(seed)
    for _ in range(100):
        base, old = _grow(rng, memory_text(body="## Key Decisions\n\n## Notes\n"), "old")
        (ours, our_new), (theirs, their_new) = _grow(rng, base, "ours"), _grow(rng, base, "theirs")
        deleted = rng.sample(old, rng.randint(0, len(old)))
        for block in deleted:
            ours, theirs = (
                (entries.replace_block(ours, block, None), theirs)
                if rng.random() < 0.5
                else (ours, entries.replace_block(theirs, block, None))
            )
        expected = Counter(old + our_new + their_new) - Counter(deleted)
        sections = {entry.raw: entry.section for text in (ours, theirs) for entry in entries_of(text)}
        for text, clashes in (merge(base, ours, theirs), merge(base, theirs, ours)):
            assert (clashes, Counter(entry.raw for entry in entries_of(text))) == (0, expected)
            assert all(entry.section == sections[entry.raw] for entry in entries_of(text))


@pytest.mark.parametrize(
    "change",
    [
        lambda text, side: header.with_field(text, header.TITLE, f"Title {side}"),
        lambda text, side: header.with_field(text, header.TASK_CREATED, f"2025-02-0{side}"),
        lambda text, side: header.with_id(text, f"task-1{side}"),
        lambda text, side: header.parked(text, f"Status {side}"),
    ],
)
def test_a_generated_header_line_never_clashes(change):
    base = memory_text()
    merged = merge(base, change(base, 1), change(base, 2))
    assert merged.clashes == 0 and merged.text in (base, change(base, 1))
