"""Comparing two versions of a file by the keys of its lines."""

import random

import pytest

from backlog_memory.history import lines
from backlog_memory.history.lines import Edit, Pool
from tests.steps import code

LONG = b"total=add(basket,tax)"  # enough for a move within a file


def keys(text):
    """One line for each word."""
    return text.encode().split()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", []),
        (b"a = 1", [b"a=1"]),
        (b"\xef\xbb\xbf\ta = 1;\r\n\r\nb,\r\n", [b"a=1", b"", b"b"]),
        (b"say('a b')\nsay(\"a b\")\n", [b'say("a b")'] * 2),
        (b"# don't stop, it's fine\n", [b"#don'tstop,it'sfine"]),
    ],
)
def test_a_key_is_a_line_without_its_formatting(content, expected):
    assert lines.keys_of(content) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b c", "a b c", []),
        ("a b c", "a c", [(1, "b", 1, "")]),
        ("a c", "a b c", [(1, "", 1, "b")]),
        ("", "a", [(0, "", 0, "a")]),
        ("a a", "a", [(1, "a", 1, "")]),
        ("a b c d e", "x b c y e", [(0, "a", 0, "x"), (3, "d", 3, "y")]),
        ("a b c d", "d a b c", [(0, "", 0, "d"), (3, "d", 4, "")]),
        ("p } k } q", "r } k } s", [(0, "p", 0, "r"), (4, "q", 4, "s")]),
    ],
)
def test_the_edits_between_two_versions(old, new, expected):
    edits = [Edit(start, keys(went), at, keys(came)) for start, went, at, came in expected]
    assert lines.edits_between(keys(old), keys(new)) == edits


def test_edits_turn_any_version_into_any_other():
    draw = random.Random(1)
    for _ in range(300):
        old, new = ([bytes([draw.choice(b"abcdefgh")]) for _ in range(draw.randrange(12))] for _ in range(2))
        made = list(old)
        for edit in reversed(lines.edits_between(old, new)):
            made[edit.old_start : edit.old_start + len(edit.removed)] = edit.added
        assert made == new


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([b"a=1"], [b"a=2"], ({}, {}, [0], [0])),
        ([b"a", b"}"], [b"a"], ({}, {}, [], [])),
        ([b"f(a,b)"], [b"f(", b"a", b"b", b")"], ({0: 0, 1: 0, 2: 0}, {0: 0}, [], [])),
        ([b"f(", b"a", b"b)"], [b"f(a,b)"], ({0: 0}, {0: 0, 1: 0, 2: 0}, [], [])),
        ([b"f(a,b)"], [b"f(ab)"], ({}, {}, [0], [0])),
        ([b"(a+b)*c", b"d"], [b"a+(b*c)", b"e"], ({}, {}, [0, 1], [0, 1])),
        ([LONG, b"a", b"b"], [b"a", b"b", LONG], ({2: 0}, {}, [], [])),
        ([b"x=1", b"a", b"b"], [b"a", b"b", b"x=1"], ({}, {}, [0], [2])),
    ],
    ids=["edited", "no code", "wrapped", "joined", "a comma", "brackets", "moved", "too short for a move"],
)
def test_what_was_kept_joined_removed_and_added(old, new, expected):
    _, kept, joined, removed, added = lines.compare(lines.edits_between(old, new))
    assert (kept, joined, list(removed), list(added)) == expected


def test_a_line_that_an_edit_removes_and_adds_is_kept_however_short():
    _, kept, _, removed, added = lines.compare([Edit(0, keys("a b"), 0, keys("b c"))])
    assert (kept, removed, added) == ({0: 1}, {0: b"a"}, {1: b"c"})


def test_a_pool_gives_each_line_once_and_prefers_the_longest_run():
    pool = Pool(keys("aa xx aa bb cc"), "01234")
    assert pool.take(dict(enumerate(keys("aa bb cc aa xx"))), 4) == {0: "2", 1: "3", 2: "4", 3: "0", 4: "1"}
    assert pool.take({0: b"aa"}, 0) == {}


@pytest.mark.parametrize(("old", "new"), [(0, 0), (1, 1), (2, 2), (3, 2), (4, 3), (5, 4), (6, 4), (7, 5)])
def test_where_a_line_is_after_some_edits(old, new):
    edits = [Edit(1, keys("a b c"), 1, keys("x y")), Edit(5, keys("d"), 4, [])]
    assert lines.line_after(edits, old) == new


@pytest.mark.parametrize(
    ("numbers", "text", "expected"),
    [
        ([], "", ()),
        ([3, 0, 1], "", ((1, 2), (4, 4))),
        ([0, 2, 4], "a } b c d", ((1, 3), (5, 5))),
        ([1], "} a", ((2, 2),)),
    ],
)
def test_a_range_runs_on_over_lines_without_code(numbers, text, expected):
    assert lines.spans_of(numbers, keys(text)) == expected


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (code("top", 2) + code("bill", 4), (3, 6)),
        (code("top", 5) + code("bill", 4).replace(", ", " ,  "), (6, 9)),
        (code("bill", 2), (1, 2)),
        (code("bill", 1), None),
        (code("bill", 3) + code("top", 40) + code("bill", 4), (44, 47)),
        (code("bill", 4) + code("top", 40) + code("bill", 4), (1, 4)),
    ],
    ids=["in place", "shifted", "half is left", "less is left", "the whole twin", "the nearer twin"],
)
def test_a_range_is_found_again_by_its_marks(now, expected):
    marks = lines.marks_of((code("top", 2) + code("bill", 4)).encode(), (3, 6))
    assert lines.find_marked(now.encode(), marks, (3, 6)) == expected
