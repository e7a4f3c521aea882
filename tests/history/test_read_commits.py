"""What is stored of each commit: its place in the order of landing, its changes and its flags."""

import pytest

from backlog_memory.base.clock import Deadline, TooSlowError
from backlog_memory.history import read_commits
from tests.steps import add_commits, ask, change, code, make_subtree, merge, rewrite, spy_on_log


def commits(index):
    return index.commits.starting_with("")[::-1]


@pytest.mark.parametrize(
    ("graph", "order", "merges"),
    [
        ("a: b:a c:b", "A B C", ""),
        ("a: b:a x:a y:x m:by", "A B x y M2", "x:m y:m"),
        ("a: x:a y:a n:xy m:an", "A x y n1 M3", "n:m x:m y:n"),
        ("a: b:a x:a n:xb m:bn", "A B x n M2", "n:m x:m"),
        ("a: x:a y:a m:axy", "A x y M2", "x:m y:m"),
        ("a: x:a m:ax y:x n:my", "A x M1 y N1", "x:m y:n"),
        ("b:a x:a m:bx", "B x M1", "x:m"),
    ],
    ids=["a line", "a branch", "nested", "main merged back", "octopus", "merged twice", "after what is stored"],
)
def test_commits_land_in_the_order_of_the_merges_that_brought_them(graph, order, merges):
    """A capital is on the chain of first parents, and a number counts what a merge brought."""
    parents = dict(row.split(":") for row in graph.split())
    landings = read_commits.in_landing_order(list(parents)[-1], parents)
    shown = (f"{one.id.upper() if one.mainline else one.id}{one.brought or ''}" for one in landings)
    assert " ".join(shown) == order
    assert " ".join(map(":".join, sorted(read_commits.merged_by(landings).items()))) == merges


A, B = code("alpha", 9), code("beta", 9)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": A + B, "new.py": "x\n"}, ["a.py edited", "new.py added"]),
        ({"a.py": None}, ["a.py deleted"]),
        ({"a.py": None, "c.py": A}, ["a.py deleted c.py", "c.py moved a.py"]),
        ({"a.py": None, "c.py": f"{A}x\n"}, ["a.py deleted c.py", "c.py edited a.py"]),
        ({"a.py": None, "lib/a.py": "unlike\n"}, ["a.py deleted", "lib/a.py added"]),
        ({"a.py": None, "b.py": A}, ["a.py deleted", "b.py edited"]),
        ({"a.py": None, "c.py": "x\n", "d.py": "x\n"}, ["a.py deleted", "c.py added", "d.py added"]),
        ({"a.py": None, "twin.py": None, "b.py": None}, ["a.py deleted", "b.py deleted", "twin.py deleted"]),
        (
            {"a.py": None, "b.py": None, "c.py": A, "d.py": f"{B}x\n"},
            ["a.py deleted c.py", "b.py deleted d.py", "c.py moved a.py", "d.py edited b.py"],
        ),
    ],
    ids=["edited", "deleted", "moved", "moved and edited", "a namesake", "overwritten", "two new", "two gone", "both"],
)
def test_the_changes_of_a_commit(bare, files, expected):
    change(bare, "Begin", {"a.py": A, "b.py": B, "twin.py": B})
    for path, text in files.items():
        bare.write(path, text) if text else bare.remove(path)
    bare.commit()
    changes = ask(bare, lambda index: index.commits.changes_in(commits(index)[-1:]))
    assert sorted(" ".join(one[:3]).strip() for one in changes) == expected


def test_a_clone_without_old_files_pairs_a_rename_by_its_name(bare):
    change(bare, "Begin", {"a.py": A})
    bare.remove("a.py")
    rewrite(bare, "Move", {"lib/a.py": f"{A}x\n"})
    bare.git("config", "uploadpack.allowFilter", "true")
    clone = bare.clone("clone", "--filter=blob:none")
    assert ask(clone, lambda index: [one.path for one in index.files.of("lib/a.py")]) == ["lib/a.py", "a.py"]


def test_a_clone_without_old_folders_has_the_messages_and_knows_what_it_lacks(bare):
    for subject in ("Begin", "Go on"):
        change(bare, subject, {"lib/a.py": f"{subject}\n"})
    bare.git("config", "uploadpack.allowFilter", "true")
    clone = bare.clone("clone", "--filter=tree:0")
    found = ask(clone, lambda index: ([one.subject for one in commits(index)], bool(index.commits.lacked_trees)))
    assert found == (["Begin", "Go on"], True)


@pytest.mark.parametrize(
    ("message", "author", "expected"),
    [
        ("Bill", "Test", (0, 0, 0)),
        ("Bill\n\nThe totals were off by a cent, because of rounding.", "Test", (0, 1, 0)),
        ("Bill\n\nThe totals were off by a cent, because of rounding.", "dependabot[bot]", (0, 0, 0)),
        ("Bill\n\nLimit: cents", "dependabot[bot]", (1, 0, 0)),
        ('Revert "Bill"', "Test", (1, 0, 1)),
    ],
)
def test_whether_a_commit_has_notes_has_prose_and_is_a_revert(bare, message, author, expected):
    bare.commit(f"--author={author} <a@example.com>", message=message)
    assert ask(bare, lambda index: [(one.has_notes, one.has_prose, one.is_revert) for one in commits(index)]) == [
        expected
    ]


def test_a_merge_is_no_revert_of_its_own(bare):
    change(bare, "Bill", {"a.py": A})
    bare.git("switch", "-qc", "side")
    bare.git("revert", "--no-edit", "HEAD")
    merge(bare, "side", 'Revert "Bill"\n\nThe totals were off by a cent.')
    found = ask(bare, lambda index: [(one.is_revert, len(index.history.notes(one))) for one in commits(index)])
    assert found == [(0, 0), (1, 1), (0, 0)]


@pytest.mark.parametrize(("count", "expected"), [(50, set()), (51, {"f2.py"})])
def test_a_bulk_commit_explains_only_the_files_that_it_names(bare, count, expected):
    bare.task(1, "To Do")
    bare.task(2, "To Do", base="planning")
    change(bare, "Reformat, and mend f1.py", {f"f{number}.py": "x\n" for number in range(count)})
    changes = ask(bare, lambda index: [*index.files.of("f1.py"), *index.files.of("f2.py")])
    assert ({one.path for one in changes if one.is_bulk}, changes[0].commit.size) == (expected, count)


def test_a_folder_of_records_is_known_by_a_file_that_came_to_it(bare):
    change(bare, "Begin", {"a/adr/0001-x.md": A, "b/adr/0001-y.png": "y", "c/notes/0001-z.md": "z"})
    (bare.root / "d/adr").mkdir(parents=True)
    bare.git("mv", "a/adr/0001-x.md", "d/adr")
    bare.commit()
    assert sorted(ask(bare, lambda index: index.commits.facet_values("record folder"))) == ["a/adr", "d/adr"]


def test_a_subtree_has_its_folder_also_in_the_commits_that_are_pulled_later(bare):
    change(bare, "Inner", {"a.py": A})
    make_subtree(bare)

    def prefixes(index):
        return {one.subject: one.prefix for one in commits(index) if one.prefix}

    assert ask(bare, prefixes) == {"Inner": "lib/"}
    bare.git("switch", "-q", "main")
    change(bare, "Later", {"a.py": B})
    merge(bare, "main", "Pull", "-Xsubtree=lib", into="outer")
    assert ask(bare, prefixes) == {"Inner": "lib/", "Later": "lib/"}


@pytest.mark.parametrize("count", [1, 9, 30, 70])
@pytest.mark.parametrize("is_merged", [False, True])
def test_only_new_commits_are_read_and_they_follow_the_stored_ones(bare, count, is_merged):
    bare.commit(message="Begin")
    bare.git("branch", "side")
    add_commits(bare, 15)
    ask(bare, commits)
    add_commits(bare, count)
    if is_merged:
        bare.git("switch", "-q", "side")
        bare.commit(message="Aside")
        merge(bare, "side")
    read = spy_on_log(bare)
    bare.cli("notes")
    expected = ["Begin", *["step"] * (15 + count), *["Aside", "Merge"] * is_merged]
    assert [(one.seq, one.subject) for one in ask(bare, commits)] == list(enumerate(expected, 1))
    assert count <= read() <= count + 10  # the first look, at ten, may be in vain


def test_a_hook_reads_as_many_commits_as_its_time_allows(bare, monkeypatch):
    monkeypatch.setattr(read_commits, "_SECONDS_TO_READ", 10)
    bare.commit()
    add_commits(bare, 19)

    def count(seconds):
        return len(ask(bare, commits, Deadline(seconds)))

    with pytest.raises(TooSlowError):
        count(195)
    assert ask(bare, commits, Deadline(195), partly=True) == [] and count(205) == 20
    add_commits(bare, 15)
    with pytest.raises(TooSlowError):
        count(145)
    assert count(155) == 35
