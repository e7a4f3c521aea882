"""A note belongs to its lines: it follows them, and goes stale only with them."""

import random

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.base.clock import Deadline
from backlog_memory.history import index, trace
from tests.steps import change, code, file_notes, make_subtree, notes_for, origins, placed, rewrite

PARSE, BILL = code("parse", 10), code("bill", 6)


@pytest.fixture
def billed(bare):
    bare.task(1, "In Progress")
    change(bare, "Parse\n\nLimit: integers", {"app.py": PARSE})
    change(bare, "Bill\n\nLimit: cents", {"app.py": BILL})
    return bare


def stale(repo, path="app.py"):
    return {note["text"] for note in repo.json("context", "--path", path)["notes"] if note["stale"]}


def test_a_range_brings_only_its_own_notes(billed):
    assert [sorted(notes_for(billed, f"app.py:{lines}")) for lines in ("3", "12-16", "10-11")] == [
        ["integers"],
        ["cents"],
        ["cents", "integers"],
    ]
    assert "cents (lines 11-16; " in billed.cli("context", "--path", "app.py:12").stdout


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (code("top", 5) + PARSE + BILL, [[16, 21]]),
        ("\ufeff" + (PARSE + BILL).replace("\n", "\r\n"), [[11, 16]]),
        (PARSE + BILL.replace("bill_total", "    bill_total").replace(")\n", ");\n"), [[11, 16]]),
        (PARSE + BILL.replace("(basket, ", "(\n    basket,\n    "), [[11, 28]]),
        (BILL + PARSE, [[1, 6]]),
    ],
    ids=["shifted", "line endings", "indented", "rewrapped", "moved"],
)
def test_a_note_follows_its_lines(billed, text, expected, is_committed):
    rewrite(billed, "Tidy", {"app.py": text}) if is_committed else billed.write("app.py", text)
    assert (placed(billed, "app.py")["cents"], stale(billed)) == (expected, set())


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("rest", [PARSE, None], ids=["split", "renamed"])
def test_a_note_follows_its_lines_to_another_file(billed, rest, is_committed):
    billed.cli("append", "Constraint: no floats", "--path", "app.py:12-14")
    billed.commit()
    billed.write("bill.py", "import money\n" + BILL + ("" if rest else PARSE))
    billed.write("app.py", rest) if rest else billed.remove("app.py")
    if is_committed:
        billed.commit()
    assert placed(billed, "bill.py:2-7") == {"cents": [[2, 7]], "no floats": [[3, 5]]}
    assert sorted(notes_for(billed, "bill.py:4")) == ["cents", "no floats"]
    assert not rest or (placed(billed, "app.py"), stale(billed)) == ({"integers": [[1, 10]]}, set())


@pytest.mark.parametrize(("kept", "expected"), [(3, set()), (2, {"cents"}), (0, {"cents"})])
def test_stale_means_that_most_of_its_own_lines_were_rewritten(billed, kept, expected):
    rewrite(billed, "Rework", {"app.py": PARSE + code("bill", kept) + code("other", 20)})
    assert stale(billed) == expected


def test_a_stale_inferred_note_is_not_given_and_a_rejection_lasts(bare):
    body = "The feed repeated rows, because the vendor resends a page.\n\nRejected: a set | it reorders"
    change(bare, f"Parse\n\n{body}", {"app.py": PARSE})
    assert len(notes_for(bare, "app.py")) == 2
    rewrite(bare, "Rework", {"app.py": BILL})
    assert (notes_for(bare, "app.py:1"), stale(bare)) == (["a set — it reorders"], set())
    assert "vendor" in bare.cli("why", "app.py", "--all").stdout and "vendor" not in bare.cli("why", "app.py").stdout


def test_a_task_that_reworks_its_own_lines_keeps_its_notes_fresh(bare):
    bare.task(1, "In Progress")
    bare.cli("append", "1", "One pass.", "--section", "Key Decisions")
    change(bare, "task-1: draft", {"app.py": PARSE})
    rewrite(bare, "task-1: again", {"app.py": BILL})
    assert (placed(bare, "app.py"), stale(bare)) == ({"One pass.": [[1, 6]]}, set())


def test_a_commit_that_only_deleted_explains_its_file(billed):
    rewrite(billed, "Drop billing\n\nThe tax service rejected these totals, so checkout crashed.", {"app.py": PARSE})
    assert any("tax service" in text for text in notes_for(billed, "app.py"))
    assert notes_for(billed, "app.py:2") == ["integers"]


def test_a_squash_owns_what_it_landed(billed):
    billed.git("switch", "-qc", "side")
    change(billed, "Ship\n\nLimit: one carrier", {"app.py": code("ship", 3)})
    billed.git("switch", "-q", "main")
    billed.git("merge", "-q", "--squash", "side")
    billed.git("commit", "-q", "--no-edit")
    assert placed(billed, "app.py:18") == {"one carrier": [[17, 19]]}


def test_a_written_note_follows_its_code_before_the_first_commit(billed):
    billed.write("new.py", PARSE)
    billed.cli("append", "Constraint: no floats", "--path", "new.py:4-6")
    assert "About: `new.py:4-6` (code " in billed.read("backlog/memory/task-1.md")
    billed.write("new.py", BILL + PARSE)
    assert (placed(billed, "new.py:11"), placed(billed, "new.py:5")) == ({"no floats": [[10, 12]]}, {})
    billed.write("new.py", BILL)
    assert stale(billed, "new.py") == {"no floats"}


def test_a_note_that_is_written_just_before_its_edit_explains_the_new_lines(billed):
    billed.cli("append", "Decision: poll faster", "--path", "app.py:3")
    billed.replace("app.py", PARSE.splitlines()[2], "interval = seconds(2)")
    rewrite(billed, "Poll faster", {"app.py": code("top", 2) + billed.read("app.py")})
    assert placed(billed, "app.py:5")["poll faster"] == [[5, 5]] and not stale(billed, "app.py")
    billed.replace("app.py", "seconds(2)", "seconds(9)")
    assert "poll faster" in billed.cli("review").stdout and stale(billed, "app.py") == {"poll faster"}


def test_lines_that_prose_cites_by_number_are_followed_from_the_commit_that_holds_it(billed):
    billed.cli("append", "The rounding at app.py:12-13 is the tax office's.")
    billed.commit()
    rewrite(billed, "Add a header", {"app.py": code("top", 5) + PARSE + BILL})
    assert placed(billed, "app.py:17")["The rounding at app.py:12-13 is the tax office's."] == [[17, 18]]


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.min.js", "x\n"), ("wide.js", "x=1;" * 5000), ("gen.py", "# @generated\nx\n"), ("a.bin", "x\0y\n")],
    ids=["by name", "minified", "generated", "binary"],
)
def test_a_file_that_nobody_wrote_is_not_traced(bare, path, text):
    change(bare, "Build\n\nThe old one crashed, because its loader was gone.\n\nLimit: rebuild it", {path: text})
    assert placed(bare, path) == {"rebuild it": []}
    assert "generated, minified or binary" in bare.cli("why", f"{path}:1").stderr


def test_a_hook_gives_the_notes_of_a_busy_file_unplaced_until_it_is_traced(billed, monkeypatch):
    monkeypatch.setattr(trace, "_SECONDS_A_CHANGE", 60)

    def at_once():
        deadline = Deadline(100)
        found = file_notes(billed, ["app.py"], deadline=deadline)
        return deadline.was_missed, {note["text"]: note["lines"] for note in found.notes}

    assert at_once() == (True, {"integers": [], "cents": []})
    index.prepare(Project(billed.backlog))
    assert at_once() == (False, {"integers": [[1, 10]], "cents": [[11, 16]]})
    change(billed, "More\n\nLimit: later", {"app.py": "more = 1\n"})
    assert at_once() == (False, {"integers": [[1, 10]], "cents": [[11, 16]], "later": [[17, 17]]})


@pytest.mark.parametrize("seed", range(3))
def test_each_line_has_the_commit_that_git_blames(bare, seed):
    draw = random.Random(seed)
    change(bare, "Begin", {"app.py": code("first", 30)})

    def edit(name):
        text = bare.read("app.py").splitlines(keepends=True)
        start = draw.randrange(len(text))
        text[start : start + draw.randrange(3)] = [code(name, draw.randrange(1, 4))]
        rewrite(bare, name, {"app.py": "".join(text)})

    for step in range(5):
        bare.git("switch", "-qc", f"side{step}", draw.choice(["HEAD", "HEAD~" if step else "HEAD"]))
        edit(f"side{step}")
        bare.git("switch", "-q", "main")
        edit(f"main{step}")
        bare.git("merge", "-q", "--no-edit", "-Xtheirs", f"side{step}")
        written = index.query(Project(bare.backlog), lambda opened: opened.tracer.past("app.py", range(99)).writers)
        ours = {line + 1: commit for commit, own in written.items() for line in own}
        blamed = bare.git("blame", "-ls", "--root", "app.py").stdout.splitlines()
        assert ours == {number: row[:40] for number, row in enumerate(blamed, 1)}
    assert origins(bare, "app.py:1")[0] == ours[1][:7]


def test_a_file_that_a_sparse_checkout_leaves_out_has_lost_no_lines(billed):
    billed.git("sparse-checkout", "set", "--no-cone", "/backlog")
    assert not billed.exists("app.py")
    assert [(note["text"], note["lines"], note["stale"]) for note in billed.json("notes")] == [
        ("cents", [[11, 16]], False),
        ("integers", [[1, 10]], False),
    ]


def test_lines_that_moved_before_a_subtree_was_brought_in_keep_their_note(billed):
    rewrite(billed, "Split", {"app.py": PARSE, "bill.py": BILL})
    make_subtree(billed)
    assert placed(billed, "lib/bill.py") == {"cents": [[1, 6]]}
