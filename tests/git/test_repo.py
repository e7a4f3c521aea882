"""One environment for git, and the difference between absent and unreadable."""

import pytest

from backlog_memory.base.errors import GitError
from backlog_memory.git import log
from backlog_memory.git.repo import find_repo, literal
from tests.scratch import ACTIVE


def test_what_is_absent_is_none_or_empty(bare):
    repo = find_repo(bare.root)
    assert (repo.commit_id("HEAD"), repo.config("no.such"), repo.files_at("HEAD", "x")) == (None, None, {})
    assert (log.read(repo, "HEAD"), repo.parents_to_be()) == ([], [])


def test_a_missing_blob_raises_and_the_next_is_still_read(bare):
    bare.write("gone.txt", "gone\n")
    bare.write("kept.txt", "kept\n")
    bare.commit()
    repo = find_repo(bare.root)
    blobs = repo.files_at("HEAD")
    bare.remove(f".git/objects/{blobs['gone.txt'][:2]}/{blobs['gone.txt'][2:]}")
    with pytest.raises(GitError, match=blobs["gone.txt"]):
        repo.text(blobs["gone.txt"])
    assert repo.text(blobs["kept.txt"]) == "kept\n"


@pytest.mark.parametrize("walk", [log.read, lambda repo, revision: log.walk(repo, [revision], [])])
def test_a_failure_gives_gits_own_cause(bare, walk):
    bare.commit()
    with pytest.raises(GitError, match="bad revision 'nowhere'"):
        walk(find_repo(bare.root), "nowhere")


def test_a_partial_clone_fetches_nothing(bare):
    bare.git("config", "uploadpack.allowFilter", "true")
    for version in ("old\n", "new\n"):
        bare.write("a.txt", version)
        bare.commit()
    repo = find_repo(bare.clone("partial", "--filter=blob:none").root)
    with pytest.raises(GitError, match="cannot read the object"):
        repo.text(repo.files_at("HEAD^")["a.txt"])


@pytest.mark.parametrize("variable", ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"])
def test_the_callers_pathspec_settings_change_nothing(bare, monkeypatch, variable):
    bare.write("a.txt", "")
    bare.commit()
    monkeypatch.setenv(variable, "1")
    repo = find_repo(bare.root)
    for found in (
        log.read(repo, "HEAD", pathspecs=[literal("a.txt")]),
        log.walk(repo, ["HEAD"], [literal("a.txt")]),
    ):
        assert [change.path for commit in found for change in commit.changes] == ["a.txt"]


def test_the_log_parser_takes_any_message_and_any_path(bare):
    message, path = ":100644 looks like a change\n\n\x01 and é", ":odd\tname.txt"
    bare.git("config", "i18n.logOutputEncoding", "latin1")
    bare.write("old.txt", "content\n")
    bare.commit(message=message)
    bare.commit(message="empty")
    (bare.root / "old.txt").rename(bare.root / path)
    bare.commit(message="rename")
    renamed, empty, first = log.read(find_repo(bare.root), "-M", "HEAD")
    assert [(change.renamed_from, change.path) for change in renamed.changes] == [("old.txt", path)]
    assert (empty.changes, empty.parents, first.message) == ([], [first.id], message + "\n")


def test_a_hooks_index_does_not_reach_another_worktree(bare, monkeypatch):
    bare.commit()
    bare.git("worktree", "add", "-q", "../side")
    bare.write("staged.txt", "")
    bare.git("add", "-A")
    monkeypatch.chdir(bare.root)
    monkeypatch.setenv("GIT_INDEX_FILE", str(bare.root / ".git/index"))
    assert (len(find_repo(bare.root).staged()), find_repo(bare.root.parent / "side").staged()) == (1, [])


def test_strict_line_ending_settings_do_not_keep_a_memory_out(repo):
    path = repo.task(1, "In Progress")
    repo.git("add", path)
    repo.git("-c", "core.autocrlf=true", "-c", "core.safecrlf=true", "commit", "-qm", "start")
    assert repo.committed(ACTIVE).startswith("# Task Memory: task-1")
