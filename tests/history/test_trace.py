"""Who wrote each line, and what has become of it."""

import pytest

from backlog_memory.base.clock import Deadline
from backlog_memory.git import patch
from backlog_memory.history import trace
from backlog_memory.history.replay import STRIDE
from tests.steps import ask, code, merge, rewrite

A, B, C = code("alpha", 2), code("beta", 2), code("gamma", 2)


def build(repo, steps):
    """Makes a commit of each step, with its place as the subject. None deletes a file."""
    for number, files in enumerate(steps):
        for path in [path for path, text in files.items() if text is None]:
            repo.remove(path)
        rewrite(repo, str(number), {path: text for path, text in files.items() if text is not None})


def subject(index, commit_id):
    return commit.subject if (commit := index.history.commit(commit_id)) else commit_id


def past(repo, path, **options):
    """The lines of each writer and of each mover, and the files that the lines came from."""

    def question(index):
        *work, files = index.tracer.past(path, range(99), **options)
        return *({subject(index, one): sorted(own) for one, own in lines.items()} for lines in work), sorted(files)

    return ask(repo, question)


def outcomes(repo, path, **options):
    """For each line of a file's first version: where it is now, and who removed it."""

    def question(index):
        traced = index.tracer.trace(path)
        found = index.tracer.follow(path, traced, traced.versions[0].written, **options)
        return [(sorted(one.places), sorted(subject(index, by) for by in one.removed_by)) for one in found]

    return ask(repo, question)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"a.py": A}, {"a.py": B + A}], ({"0": [2, 3], "1": [0, 1]}, {}, [])),
        ([{"a.py": A}, {"a.py": A.replace(" = ", "=")}, {"a.py": A + B}], ({"0": [0, 1], "2": [2, 3]}, {}, [])),
        ([{"b.py": A}, {"b.py": None, "a.py": A}], ({"0": [0, 1]}, {}, [])),
        ([{"b.py": A + B + C}, {"b.py": B + C, "a.py": A}], ({"0": [0, 1]}, {"1": [0, 1]}, ["b.py"])),
        ([{"b.py": A + B + C}, {"b.py": B + C}, {"a.py": A}], ({"2": [0, 1]}, {}, [])),
        (
            [{"b.py": A + B + C}, {"b.py": B + C, "a.py": A}, {"b.py": None, "c.py": B + C}],
            ({"0": [0, 1]}, {"1": [0, 1]}, ["c.py"]),
        ),
        ([{"a.py": A + B}, {"a.py": B}, {"a.py": A + B}], ({"0": [0, 1, 2, 3], "2": [0, 1]}, {}, [])),
        ([{"a.py": A + B + A}, {"a.py": A + B}, {"a.py": A + B + A}], ({"0": [0, 1, 2, 3], "2": [4, 5]}, {}, [])),
        ([{"a.py": f"{A}x = 1\n"}, {"a.py": A}, {"a.py": f"{A}x = 1\n"}], ({"0": [0, 1], "2": [2]}, {}, [])),
        ([{"a.py": f"\0{A}"}, {"a.py": A}, {"a.py": A + B}], ({"0": [1], "1": [0], "2": [2, 3]}, {}, [])),
    ],
    ids=[
        "added",
        "white space",
        "renamed",
        "split",
        "copied later",
        "split from a renamed file",
        "put back",
        "an idiom",
        "too short",
        "once binary",
    ],
)
def test_who_wrote_each_line(bare, steps, expected):
    build(bare, steps)
    assert [past(bare, "a.py"), past(bare, "a.py")] == [expected] * 2  # the second is from what was kept


@pytest.mark.parametrize(
    ("old", "new", "earlier"),
    [
        ("limit = 1\n", "unlike\n", [0]),
        ("limit = 1000\nretries = 3\n", "retries = 4\nunlike\n", [0]),
        ("limit = 1000\n", "unlike\nlimit = 2000\n", [1]),
        ("limit = 1000\nretries = 3\n", "unlike\n", []),
    ],
)
def test_an_edited_line_goes_back_to_the_one_that_it_was_made_from(bare, old, new, earlier):
    build(bare, [{"a.py": old}, {"a.py": new}])
    assert ["0" in past(bare, "a.py")[0], past(bare, "a.py", with_earlier=True)[0].get("0", [])] == [False, earlier]


def test_an_uncommitted_edit_goes_back_to_the_line_that_it_was_made_from(bare):
    build(bare, [{"a.py": "limit = 1000\nretries = 3\n"}])
    bare.write("a.py", "unlike\nother\nretries = 4\n")
    assert past(bare, "a.py", with_earlier=True)[0] == {"uncommitted": [0, 1, 2], "0": [2]}


def test_a_moved_line_does_not_go_back_to_the_one_whose_place_it_took(bare):
    line = "total = add_everything(basket, taxes, shipping, coupons)\n"
    build(bare, [{"a.py": "pass\n"}, {"b.py": line + B}, {"a.py": line, "b.py": B}])
    assert past(bare, "a.py", with_earlier=True) == ({"1": [0]}, {"2": [0]}, ["b.py"])


def test_a_revert_puts_back_even_a_short_line(bare):
    build(bare, [{"a.py": "x = 1\ny = 1\nx = 1\n"}, {"a.py": "x = 1\ny = 1\n"}])
    bare.git("revert", "--no-edit", "HEAD")
    assert past(bare, "a.py")[0]["0"] == [0, 1, 2]


def test_a_commit_that_is_declared_formatting_writes_no_line(bare):
    build(bare, [{"a.py": A}, {"a.py": A.upper()}])
    assert past(bare, "a.py")[0] == {"1": [0, 1]}
    bare.write(".git-blame-ignore-revs", "# Capitals\n" + bare.git("rev-parse", "HEAD").stdout.upper())
    assert past(bare, "a.py")[0] == {"0": [0, 1]}
    head = bare.git("rev-parse", "HEAD").stdout.strip()
    assert ask(bare, lambda index: index.history.ignored, as_of=head) == set()  # that commit has no such list


def test_lines_from_before_the_start_have_no_writer_until_more_is_asked_for(bare):
    build(bare, [{"a.py": A}, {"a.py": A + B}, {"a.py": A + B + C}])
    assert past(bare, "a.py", since=3)[0] == {"": [0, 1, 2, 3], "2": [4, 5]}

    def writers(index):
        return [len(index.tracer.past("a.py", range(6), since).writers) for since in (3, 0, 3)]

    assert ask(bare, writers) == [2, 3, 3]


def test_what_a_merge_itself_wrote_is_seen_though_a_trace_was_kept(bare):
    build(bare, [{"a.py": A}])
    bare.git("switch", "-qc", "side")
    rewrite(bare, "side", {"b.py": B})
    assert past(bare, "a.py")[0] == {"0": [0, 1]}
    merge(bare, "side", "Merge", "--no-commit")
    rewrite(bare, "Merge", {"a.py": C + A})
    assert past(bare, "a.py")[0] == {"": [0, 1], "0": [2, 3]}
    rewrite(bare, "later", {"a.py": C + A + B})
    assert past(bare, "a.py")[0] == {"": [0, 1], "0": [2, 3], "later": [4, 5]}


def here(path, *numbers):
    return [([(path, number)], []) for number in numbers]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"a.py": B + A + C}], here("a.py", 2, 3, 4, 5)),
        ([{"a.py": C}], [([], ["1"])] * 2 + here("a.py", 0, 1)),
        ([{"a.py": None}], [([], ["1"])] * 4),
        ([{"a.py": C}, {"a.py": C + A}], here("a.py", 2, 3, 0, 1)),
        ([{"a.py": C}, {"a.py": C + A}, {"a.py": C}], [([], ["3"])] * 2 + here("a.py", 0, 1)),
        ([{"a.py": C, "b.py": B + A}], here("b.py", 2, 3) + here("a.py", 0, 1)),
        ([{"a.py": C, "b.py": B + A}, {"b.py": B}], [([], ["2"])] * 2 + here("a.py", 0, 1)),
        ([{"a.py": C, "b.py": A}, {"b.py": None, "c.py": A}], here("c.py", 0, 1) + here("a.py", 0, 1)),
        ([{"a.py": A.replace("\n", "; ", 1) + C}], here("a.py", 0, 0, 1, 2)),
        (
            [{"a.py": A + C.replace("(basket, 2", "(\nbasket, 2")}],
            [*here("a.py", 0, 1, 2), ([("a.py", 3), ("a.py", 4)], [])],
        ),
    ],
    ids=[
        "shifted",
        "removed",
        "deleted",
        "put back",
        "removed again",
        "moved",
        "moved and removed",
        "moved and renamed",
        "joined",
        "wrapped",
    ],
)
def test_what_has_become_of_each_line(bare, steps, expected):
    build(bare, [{"a.py": A + C}, *steps])
    assert outcomes(bare, "a.py") == expected


def test_a_line_is_followed_to_another_file_only_on_request(bare):
    build(bare, [{"a.py": A + C}, {"a.py": C, "b.py": A}])
    assert outcomes(bare, "a.py", with_moves=False) == [([], ["1"])] * 2 + here("a.py", 0, 1)


def test_the_work_tree_counts_only_where_it_is_checked_out(bare):
    build(bare, [{"a.py": A + C}])
    head = bare.git("rev-parse", "HEAD").stdout.strip()

    def has_moves(**options):
        return ask(bare, lambda index: index.tracer.has_uncommitted_moves(), **options)

    assert not has_moves()
    bare.write("a.py", C)
    bare.write("b.py", A)
    assert (has_moves(), has_moves(as_of=head)) == (True, False)
    assert outcomes(bare, "a.py") == here("b.py", 0, 1) + here("a.py", 0, 1)


@pytest.fixture
def fetched(monkeypatch):
    """How many commits each request for patches was for. Git still answers it."""
    counts, of_commits = [], patch.of_commits

    def counting(repo, commit_ids, pathspecs):
        counts.extend([len(commit_ids)] if commit_ids else [])
        return of_commits(repo, commit_ids, pathspecs)

    monkeypatch.setattr(patch, "of_commits", counting)
    return counts


def test_many_files_share_one_request_and_only_new_commits_are_read_again(bare, fetched):
    build(bare, [{"a.py": A}, {"b.py": B}, {"a.py": A + C}])

    def last_versions(index):
        index.tracer.prepare({"a.py": 0, "b.py": 0})
        return [index.tracer.trace(path).ids[-1] // STRIDE for path in ("a.py", "b.py")]

    assert [ask(bare, last_versions), ask(bare, last_versions), fetched] == [[1, 0], [1, 0], [3]]
    rewrite(bare, "More", {"b.py": B + C})
    assert [ask(bare, last_versions), fetched] == [[1, 1], [3, 1]]


@pytest.mark.parametrize(
    ("step", "expected"),
    [({"a.py": A + B}, [2]), ({"a.py": f"{A}x = 1\n", "b.py": B}, [2]), ({"a.py": A + B, "b.py": C}, [2, 1])],
    ids=["one file", "too little for a move", "perhaps a move"],
)
def test_a_whole_commit_is_read_only_if_it_may_have_moved_lines_and_then_once(bare, fetched, step, expected):
    bare.commit()
    build(bare, [{"a.py": A}, step])
    assert past(bare, "a.py") == past(bare, "a.py") and fetched == expected


def test_a_commits_summary_leaves_out_a_minified_file(bare):
    build(bare, [{"a.py": A, "site.css": "a{color:red}" * 300}])
    head = bare.git("rev-parse", "HEAD").stdout.strip()
    added = ask(bare, lambda index: index.tracer.summaries([head])[head].added)
    assert (added["a.py"], "site.css" in added) == (2, False)


def test_what_there_is_no_time_for_is_postponed_unread(bare, fetched, monkeypatch):
    build(bare, [{"a.py": A}, {"b.py": B}])
    monkeypatch.setattr(trace, "_SECONDS_A_CHANGE", 1000)

    def question(index):
        index.tracer.prepare({"a.py": 0, "b.py": 0})
        return index.tracer.trace("a.py"), index.tracer.postponed

    assert (ask(bare, question, Deadline(100)), fetched) == ((None, {"a.py", "b.py"}), [])
