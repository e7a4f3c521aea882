"""What a change did to the lines of each file."""

import pytest

from backlog_memory.git import patch
from backlog_memory.git.repo import find_repo
from backlog_memory.history import diffs
from backlog_memory.history.diffs import FileDiff
from backlog_memory.history.files import MAX_BYTES
from tests.steps import code, rewrite

BILL, SHIP = code("bill", 2), code("ship", 2)


def diff(path, old, new):
    """None is a side on which the file is absent."""
    return FileDiff(path * (old is not None), (old or "").encode(), path * (new is not None), (new or "").encode())


def rewrites(*files, only=()):
    """For each file: where its removed lines have gone, which of them were replaced, and its fresh lines."""
    found = diffs.rewrites_of([diff(*file) for file in files], only)
    return [(one.removed, sorted(one.replaced), list(one.fresh)) for one in found]


UNTOUCHED = ({}, [], [])


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", "a = 1\nb = 2\n", "a = 1\nb = 3\n", ({1: 1}, [1], [1])),
        ("a.py", "a = 1\nb = 2\nc = 3\n", "a = 1\nc = 3\n", ({1: 1}, [], [])),
        ("a.py", "a = 1\n", "z = 0\na = 1\n", ({}, [], [0])),
        ("a.py", "a = 1\n", None, ({0: 0}, [], [])),
        ("a.py", None, "a = 1\n", ({}, [], [0])),
        # Comments
        ("a.py", "# slow\n\n# very\na = 1\n", "# quick\na = 1\n", ({}, [], [0])),
        ("a.rs", "//! slow\n/// very\n", "// quick\n", ({}, [], [0])),
        ("a.py", "# slow\na = 1\n", "a = 1\n", ({0: 0}, [], [])),
        ("a.py", "b = 2\n", "# b = 2\n", ({0: 0}, [0], [0])),
        ("a.py", "# b = 2\n", "b = 2\n", ({0: 0}, [0], [0])),
        ("a.go", "//go:build linux\n", "//go:build unix\n", ({0: 0}, [0], [0])),
        ("a.sh", "#! /bin/sh\n", "#! /bin/bash\n", ({0: 0}, [0], [0])),
        ("a.md", "# Slow\n", "# Quick\n", ({0: 0}, [0], [0])),
        ("a.c", "# define A 1\n", "# define A 2\n", ({0: 0}, [0], [0])),
        ("a.py", 'a = """\n# slow\n"""\n', 'a = """\n# quick\n"""\n', ({1: 1}, [1], [1])),
        ("a.js", "/*\n// slow\n*/\n", "/*\n// quick\n*/\n", ({}, [], [1])),
        # Indents
        ("a.py", "if a:\n  b()\n", "if a:\n    b()\n", UNTOUCHED),
        ("a.py", "if a:\n  b()\nc()\n", "if a:\n  b()\n  c()\n", ({2: 2}, [2], [])),
        ("a.py", "if a:\n  b()\n  c()\nd()\n", "z()\nif a:\n  b()\nc()\nd()\n", ({2: 3}, [2], [0])),
        ("a.py", "f(a,\n  b)\nc()\n", "f(a,\nb)\nc()\n", UNTOUCHED),
        ("a.py", "if a:\n  b()\n# why\n\n  c()\n", "if a:\n  b()\n  # why\n\n  c()\n", UNTOUCHED),
        ("a.py", "f()  # (\nif a:\n  b()\nc()\n", "f()  # (\nif a:\n  b()\n  c()\n", ({3: 3}, [3], [])),
        ("a.js", "if (a) {\nb()\n}\n", "if (a) {\n  b()\n}\n", UNTOUCHED),
        ("a.js", "b()\n", "if (a) {\n  b()\n}\n", ({0: 1}, [0], [0])),
        ("a.js", "b()\n", "// {\n  b()\n", UNTOUCHED),
        ("a.js", "a()\nb()\n", "z()\na()\n\n  b()\n", ({}, [], [0])),
        ("a.js", f"{BILL}a()\nb()\nc()\n", f"a()\nb()\nc()\n{BILL}", UNTOUCHED),
        (
            "a.py",
            "total = add(basket, tax)\nif a:\n  b()\n",
            "if a:\n  b()\n  total = add(basket, tax)\n",
            ({0: 2}, [0], []),
        ),
        ("a.py", "if a:\n  b()\n...\n", "if a:\n  b()\n  ...\n", UNTOUCHED),
        # Long comments and strings
        ("a.js", "b()\n", "/*\nb()\n*/\n", ({0: 1}, [0], [])),
        ("a.js", 'a("/*")\nb()\n', 'a("/*")\nb()\nc("*/")\n', ({}, [], [2])),
        ("a.js", "/*\n b\n*/\n", "/*\n  b \n*/\nc()\n", ({}, [], [3])),
        ("a.py", "b()\n", '"""\nb()\n"""\n', ({0: 1}, [0], [])),
        ("a.py", 'a = """\nb c\n"""\n', 'a = """\nbc\n"""\n', ({1: 1}, [1], [])),
        ("a.py", 'a = """\nb c\n"""\nd = 1\n', 'a = """\nb c\n"""\nd=1\n', UNTOUCHED),
        # Quotes
        ("a.sh", 'echo "$HOME"\n', "echo '$HOME'\n", ({0: 0}, [0], [])),
        ("a.sh", 'echo "home"\n', "echo 'home'\n", UNTOUCHED),
        ("a.sh", 'echo "$HOME"\n', 'echo  "$HOME"\n', UNTOUCHED),
        ("a.js", 'say("$a")\n', "say('$a')\n", UNTOUCHED),
    ],
)
def test_what_a_change_does_to_one_file(path, old, new, expected):
    assert rewrites((path, old, new)) == [expected]


@pytest.mark.parametrize(
    ("old", "path", "new", "expected"),
    [
        (BILL, "b.py", BILL, [UNTOUCHED, UNTOUCHED]),
        (BILL, "b.pyi", BILL + SHIP, [UNTOUCHED, ({}, [], [2, 3])]),
        (BILL, "b.md", BILL, [({0: 0, 1: 0}, [], []), ({}, [], [0, 1])]),
        ("a = 1\n", "b.py", "a = 1\n", [({0: 0}, [], []), ({}, [], [0])]),
        (BILL, "b.py", f'"""\n{BILL}"""\n', [({0: 0, 1: 0}, [], []), ({}, [], [1, 2])]),
        (f'"""\n{BILL}"""\n', "b.py", f'"""\n{BILL}"""\n', [UNTOUCHED, UNTOUCHED]),
    ],
    ids=["moved", "among new lines", "to another language", "too short", "into a string", "with its string"],
)
def test_lines_that_go_to_another_file(old, path, new, expected):
    assert rewrites(("a.py", old, ""), (path, None, new)) == expected


def test_only_the_lines_that_hold_a_part_are_worked_out():
    file = ("a.py", "if a:\n  b = 1\n  c = 1\nd()\ne()\n", "if a:\n  b = 2\n  c = 2\n  d()\n  e()\n")
    assert rewrites(file, only=[b"c=", b"e("]) == [({2: 2, 4: 4}, [2, 4], [2])]


def test_a_summary_counts_the_added_code_and_says_where_lines_came_from():
    files = [diff("a.py", SHIP + BILL, SHIP), diff("b.py", "", f"import a\n\n{BILL}"), diff("c.md", None, "Hello\n")]
    moves = {("b.py", 2): ("a.py", 2), ("b.py", 3): ("a.py", 3)}
    assert diffs.summary_of(files) == ({"a.py": 0, "b.py": 3, "c.md": 1}, moves)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([("b.py", None, BILL + "\n")], [("a.py", "b.py")]),
        ([("b.py", None, code("bill", 1))], [("", "b.py"), ("a.py", "")]),
        ([("b.md", None, BILL + SHIP)], [("", "b.md"), ("a.py", "")]),
        ([("b.py", "pass\n", BILL + SHIP)], [("b.py", "b.py"), ("a.py", "")]),
        ([("b.py", None, BILL), ("c.py", None, SHIP)], [("a.py", "b.py"), ("", "c.py")]),
    ],
    ids=["half", "less", "another language", "no new file", "split"],
)
def test_a_new_file_with_half_of_a_deleted_one_is_that_one_renamed(others, expected):
    files = [diff("a.py", f"{BILL}\n{SHIP}", None), *(diff(*file) for file in others)]
    assert [(file.old_path, file.path) for file in diffs.with_renames(files)] == expected


@pytest.mark.parametrize("ending", ["\n", ""])
def test_gits_patch_gives_the_same_comparison_as_the_two_versions(bare, ending):
    old = "gone\n--a\nkept\n@@ -1 +1 @@\nstill\nlast" + ending
    new = "kept\n++b\n\\ c\n@@ -1 +1 @@\nstill\nfinal" + ending
    rewrite(bare, "Old", {"a.txt": old})
    rewrite(bare, "New", {"a.txt": new})
    (file,) = patch.of_comparison(find_repo(bare.root), "HEAD~", "HEAD")
    assert diffs.comparison_of(file) == diff("a.txt", old, new).comparison


def test_both_sides_of_each_changed_file_are_read(bare):
    large, same = "a = 1\n" * (MAX_BYTES // 6 + 1), {"touched.py": "t\n", "a.py": "1\n", "gone.py": "g\n"}
    rewrite(bare, "Begin", same | {"grown.py": "s\n", "large.py": large, "blob.bin": "\0a", "hidden.py": "h\n"})
    (bare.root / "link").symlink_to("a.py")
    after = {"a.py": "2\n", "grown.py": large, "large.py": f"{large}b\n", "blob.bin": "text\n", "hidden.py": "\0h\n"}
    for path, text in (after | {"touched.py": "t\n", "new.py": "n\n", "new.min.js": "n\n", "huge.py": large}).items():
        bare.write(path, text)
    bare.remove("gone.py")
    repo, unread = find_repo(bare.root), (b"", b"")

    def sides(*comparison):
        files = diffs.read(repo, diffs.changed_files(repo, *comparison, pathspecs=[":!link"]))
        return {(file.old_path, file.path): (file.old, file.new) for file in files}

    expected = {
        ("a.py", "a.py"): (b"1\n", b"2\n"),
        ("gone.py", ""): (b"g\n", b""),
        ("grown.py", "grown.py"): (b"s\n", large.encode()),
        ("hidden.py", "hidden.py"): (b"h\n", b"\0h\n"),
        ("large.py", "large.py"): unread,
        ("blob.bin", "blob.bin"): unread,
        ("", "new.py"): (b"", b"n\n"),
        ("", "new.min.js"): unread,
        ("", "huge.py"): unread,
    }
    assert (sides("HEAD"), sides("--cached"), sides("HEAD", "HEAD")) == (expected, {}, {})
    bare.commit()
    assert sides("HEAD~", "HEAD") == expected
    assert "link" not in [change.path for change in diffs.changed_files(repo, "HEAD~", "HEAD")]
