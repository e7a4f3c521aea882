"""A scan covers every backlog, says how much it read, and fails on what it cannot see."""

import pytest

from tests import fakes
from tests.scratch import ACTIVE, CONFIG

SECOND = "apps/web/backlog/memory/task-1.md"


@pytest.fixture
def tidied(bare):
    """Three commits, of which the second brings a secret and the third removes it."""
    bare.git("config", "uploadpack.allowFilter", "true")
    for text in ("Clean.\n", fakes.token(), "Clean again.\n"):
        bare.write(ACTIVE, text)
        bare.commit()
    return bare


@pytest.mark.parametrize("options", [[], ["--staged"], ["--range", "HEAD~..HEAD"], ["--history"]], ids=str)
def test_from_the_top_every_backlog_is_scanned_and_from_inside_the_nearest(bare, options):
    bare.write("apps/web/backlog/config.yml", CONFIG)
    bare.commit()
    bare.write(ACTIVE, fakes.token())
    bare.write(SECOND, fakes.token(2))
    bare.git("add", "-A")
    if options != ["--staged"]:
        bare.commit()
    assert [found["path"] for found in bare.json("scan", *options, status=1)] == [SECOND, ACTIVE]
    assert [found["path"] for found in bare.json("scan", *options, status=1, cwd="apps/web")] == [SECOND]


def test_a_backlog_that_the_range_added_and_removed_is_scanned(tidied):
    tidied.write("apps/web/backlog/config.yml", CONFIG)
    tidied.write(SECOND, fakes.token(2))
    tidied.commit()
    tidied.git("revert", "--no-edit", "HEAD")
    assert [found["path"] for found in tidied.json("scan", "--range", "HEAD~2..HEAD", status=1)] == [SECOND]


def test_what_a_sparse_checkout_leaves_out_is_read_from_the_index(bare):
    bare.write(ACTIVE, fakes.token())
    bare.commit()
    bare.git("sparse-checkout", "init", "--cone")
    bare.git("sparse-checkout", "set", "backlog/tasks")
    assert not bare.exists(ACTIVE) and [found["path"] for found in bare.json("scan", status=1)] == [ACTIVE]


def test_in_ci_it_says_how_much_it_read(tidied):
    scan = ("scan", "--range", "HEAD~..HEAD")
    assert tidied.cli(*scan, CI="true").stderr == "Scanned 1 commit, with 1 changed file in backlog/: no findings.\n"
    assert tidied.cli(*scan, CI="").said == ""


@pytest.mark.parametrize("text", ["..HEAD", "...HEAD", ""])
def test_a_range_without_a_start_is_refused(tidied, text):
    assert "origin/main..HEAD" in tidied.cli("scan", "--range", text, status=2).stderr


def test_a_shallow_clone_that_has_both_ends_and_not_the_middle_fails(tidied):
    tidied.git("tag", "base", "HEAD~2")
    shallow = tidied.clone("shallow", "--depth=1")
    shallow.git("fetch", "-q", "--depth=1", "origin", "tag", "base")
    for options in (["--range", "base..HEAD"], ["--history"]):
        assert "--unshallow" in shallow.cli("scan", *options, status=1).stderr


def test_a_shallow_clone_that_has_the_whole_range_is_scanned(tidied):
    assert tidied.clone("shallow", "--depth=2").json("scan", "--range", "HEAD~..HEAD") == []


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fails_on_what_it_lacks(tidied, kind):
    done = tidied.clone("partial", f"--filter={kind}").cli("scan", "--range", "HEAD~2..HEAD", status=1)
    assert done.stderr and not done.stdout


def test_a_broken_ref_fails_a_scan_of_history(bare):
    bare.commit()
    bare.write(".git/refs/heads/broken", "nonsense\n")
    assert "broken" in bare.cli("scan", "--history", status=1).stderr
