"""Every form that git gives to pre-push is scanned."""

import pytest

from tests import fakes
from tests.install.tools import add_remote, leak
from tests.scratch import ACTIVE, CONFIG


@pytest.fixture
def pushed(repo):
    repo.start()
    add_remote(repo)
    return repo


@pytest.mark.parametrize(
    "arguments",
    [
        ["--literal-pathspecs", "push", "origin", "main"],
        ["push", "origin", "HEAD^{/a leak}:refs/heads/side"],
        ["push", "origin", "annotated"],
        ["push", "origin", "of-tree"],
        ["push", "origin", "of-blob"],
        ["push", "../remote.git", "main:side"],
        ["-C", ".git", "push", "origin", "main"],
    ],
    ids=" ".join,
)
def test_a_secret_is_stopped(pushed, arguments):
    leak(pushed, "--no-verify", message="a leak")
    pushed.git("tag", "-m", "Tag", "annotated")
    pushed.git("tag", "of-tree", "HEAD^{tree}")
    pushed.git("tag", "of-blob", f"HEAD:{ACTIVE}")
    assert "github-token" in pushed.git(*arguments, status=1).said


def test_a_replaced_commit_is_scanned_as_it_is_sent(pushed):
    leak(pushed, "--no-verify")
    pushed.git(
        "replace", "HEAD", pushed.git("commit-tree", "-p", "HEAD~", "-m", "clean", "HEAD~^{tree}").stdout.strip()
    )
    assert "github-token" in pushed.git("push", "origin", "main", status=1).said


def test_a_forced_push_over_an_unfetched_commit_is_scanned(pushed):
    teammate = pushed.clone("teammate")
    teammate.commit(message="theirs")
    teammate.git("push", "-q", "../remote.git", "main")
    leak(pushed, "--no-verify")
    assert "github-token" in pushed.git("push", "--force", "origin", "main", status=1).said
    pushed.git("push", "-q", "--force", "origin", "HEAD~:main")


def test_a_backlog_that_only_the_pushed_branch_has_is_scanned(pushed):
    teammate = pushed.clone("teammate")
    teammate.write("web/backlog/config.yml", CONFIG)
    teammate.write("web/backlog/memory/task-1.md", fakes.token())
    teammate.write("src/backlog/memory/sample.py", fakes.token(2))
    teammate.commit()
    pushed.git("fetch", "-q", str(teammate.root), "main:theirs")
    refusal = pushed.git("push", "origin", "theirs", status=1).said
    assert "web/backlog/memory/task-1.md:1" in refusal and "sample.py" not in refusal


@pytest.mark.parametrize(
    ("line", "cause"), [("main", "not git's"), (f"main {'1' * 40} refs/x {'0' * 40}", "cannot read")]
)
def test_input_that_cannot_be_read_stops_the_push(repo, line, cause):
    assert cause in repo.cli("hook", "pre-push", "origin", stdin=line, status=1).said
