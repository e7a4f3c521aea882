"""A commit of code alone starts Python only if a rule or `scan_paths` may watch it."""

import os

import pytest

from tests import fakes

RULE = "---\nkind: rule\nenforcement: strict\nforbid: eval\n---\n# No eval\n"
RULE_FILE = "backlog/memory/knowledge/no-eval.md"
LESSON = "---\nkind: lesson\n---\n# Short names\n\nWhat reviewers forbid: one letter.\nnames: are for readers\n"


def commit_code(repo, text, **options):
    repo.write("app.py", text)
    repo.git("add", "app.py")
    return repo.git("commit", "-qm", "code", **options)


def starts_python(repo):
    return "import time" in commit_code(repo, "pass\n", PYTHONPROFILEIMPORTTIME="1").said


@pytest.fixture
def unwatched(repo):
    repo.write("backlog/memory/knowledge/names.md", LESSON)
    repo.settings("# scan_paths: [src/]\nstamp: false\n")
    repo.commit()
    return repo


def test_knowledge_and_settings_that_watch_nothing_cost_no_python(unwatched):
    assert not starts_python(unwatched)


def test_a_pull_of_such_knowledge_costs_none_either(repo):
    teammate = repo.clone("teammate")
    teammate.write("backlog/memory/knowledge/names.md", LESSON)
    teammate.commit()
    repo.git("pull", "-q", "--ff-only", str(teammate.root))
    assert not starts_python(repo)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_uncommitted_rule_counts_at_once_and_until_it_is_removed(unwatched, encoding):
    unwatched.write(RULE_FILE, RULE.encode(encoding))
    for _ in range(2):
        assert "no-eval" in commit_code(unwatched, "eval(x)\n", status=1).said
    unwatched.remove(RULE_FILE)
    assert not starts_python(unwatched)


def test_an_edit_that_keeps_the_size_and_the_time_stamp_is_seen(repo):
    repo.write(RULE_FILE, RULE.replace("forbid", "remark"))
    repo.commit()
    before = (repo.root / RULE_FILE).stat()
    repo.write(RULE_FILE, RULE)
    os.utime(repo.root / RULE_FILE, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "no-eval" in commit_code(repo, "eval(x)\n", status=1).said


def test_a_rule_that_arrives_without_a_hook_is_seen(unwatched):
    teammate = unwatched.clone("teammate")
    teammate.write(RULE_FILE, RULE)
    teammate.commit()
    unwatched.git("fetch", "-q", str(teammate.root))
    unwatched.git("reset", "-q", "--hard", "FETCH_HEAD")
    assert "no-eval" in commit_code(unwatched, "eval(x)\n", status=1).said


def test_scan_paths_in_utf_16_are_seen(unwatched):
    unwatched.settings("scan_paths: [app.py]\n".encode("utf-16"))
    assert "app.py:1" in commit_code(unwatched, fakes.token(), status=1).said
