"""The address of the pull request that a commit's message names."""

import pytest

from backlog_memory.git.repo import find_repo
from backlog_memory.history.pull_requests import PullRequests


@pytest.mark.parametrize(
    ("remote", "message", "url"),
    [
        ("git@github.com:acme/shop.git", "Bill (#4)", "https://github.com/acme/shop/pull/4"),
        ("https://me:pass@word@github.com/acme/shop", "Bill (#4)", "https://github.com/acme/shop/pull/4"),
        (
            "ssh://git@gitlab.com:22/a/b/c.git",
            "Bill\n\nSee merge request a/b/c!4",
            "https://gitlab.com/a/b/c/-/merge_requests/4",
        ),
        ("https://gitlab.com/a/c.git", "Bill (#4)", None),
        ("git@bitbucket.org:a/c.git", "Merged in bill (pull request #4)", "https://bitbucket.org/a/c/pull-requests/4"),
        ("https://codeberg.org/a/c", "Bill (#4)", "https://codeberg.org/a/c/pulls/4"),
        (
            "http://git.acme.test:3000/a/c",
            "Merge pull request 'Bill' (#4) from bill into main",
            "http://git.acme.test:3000/a/c/pulls/4",
        ),
        ("git@github.com-work:acme/shop.git", "Bill (#4) [skip ci]", "https://github.com/acme/shop/pull/4"),
        (
            "https://acme.test/scm/a/c.git",
            "Pull request #4: Bill",
            "https://acme.test/projects/A/repos/c/pull-requests/4",
        ),
        (
            "ssh://git@acme.test:7999/a/c.git",
            "Pull request #4: Bill",
            "https://acme.test/projects/A/repos/c/pull-requests/4",
        ),
        ("git@gitlab.acme-corp:a/c.git", "Bill (!4)", "https://gitlab.acme-corp/a/c/-/merge_requests/4"),
        ("/srv/git/shop.git", "Bill (#4)", None),
        ("git@github.com:acme/shop.git", "Bill", None),
    ],
)
def test_each_hosts_words_give_its_address(bare, remote, message, url):
    bare.git("remote", "add", "origin", remote)
    assert PullRequests(find_repo(bare.root)).url([message]) == url


@pytest.mark.parametrize("remotes", [["fork"], ["fork", "origin"], ["fork", "origin", "upstream"]])
def test_a_forks_requests_are_those_of_its_upstream(bare, remotes):
    for name in remotes:
        bare.git("remote", "add", name, f"https://github.com/{name}/shop")
    url = PullRequests(find_repo(bare.root)).url(["Step", "Bill (#4)"])
    assert url == f"https://github.com/{remotes[-1]}/shop/pull/4"
