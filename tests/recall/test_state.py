"""Which note a name means, once hashes have changed or collide."""

import hashlib
from itertools import count

import pytest

from tests.steps import change, code, merge, notes_for

LIMIT = "Bill\n\nLimit: cents"


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_retired_note_that_was_never_merged_leaves_an_older_one_of_the_same_words(bare, is_pruned):
    bare.write("a.py", code("a", 2))
    bare.commit(message=LIMIT, GIT_COMMITTER_DATE="2024-01-01T00:00:00Z")
    later = change(bare, LIMIT, {"b.py": code("b", 2)})
    (ref,) = (note["ref"] for note in bare.json("notes") if note["ref"].startswith(later))
    bare.cli("retire", ref, "--reason", "It was wrong there.")
    bare.git("reset", "-q", "--hard", "HEAD~")
    if is_pruned:
        bare.git("reflog", "expire", "--expire=now", "--all")
        bare.git("gc", "-q", "--prune=now")
    assert notes_for(bare, "a.py") == ["cents"]


@pytest.mark.parametrize("by", ["a trailer", "a memory"])
def test_a_ref_that_is_superseded_after_its_commit_was_rewritten_still_ends_its_note(bare, by):
    bare.task(1, "In Progress")
    bare.write("a.py", code("a", 2))
    bare.commit(message=LIMIT, GIT_COMMITTER_DATE="2024-01-01T00:00:00Z")
    (ref,) = (note["ref"] for note in bare.json("notes"))
    if by == "a memory":
        bare.cli("append", "Any unit will do.", "--supersedes", ref)
    bare.git("commit", "-q", "--amend", "-m", f"{LIMIT}\nTask: task-2", GIT_COMMITTER_DATE="2024-01-02T00:00:00Z")
    bare.commit(message=f"Lift it\n\nSupersedes: {ref}" if by == "a trailer" else "Lift it")
    bare.git("reflog", "expire", "--expire=now", "--all")
    bare.git("gc", "-q", "--prune=now")
    assert notes_for(bare, "a.py") == []


def twins(repo):
    """Writes two first commits whose hashes begin with the same seven digits."""
    tree, seen = repo.git("hash-object", "-w", "-ttree", "--stdin").stdout, {}
    for number in count():
        who = "T <t@example.com> 1700000000 +0000"
        text = f"tree {tree}author {who}\ncommitter {who}\n\nStep\n\nLimit: number {number}\n"
        digits = hashlib.sha1(f"commit {len(text)}\0{text}".encode()).hexdigest()[:7]
        if seen.setdefault(digits, text) != text:
            break
    store = ("hash-object", "-w", "-tcommit", "--stdin")
    return [repo.git(*store, stdin=one).stdout.strip() for one in (seen[digits], text)]


@pytest.mark.parametrize(("merged_before", "expected"), [(1, ["ended", "live"]), (2, ["live", "ended"])])
def test_digits_that_two_commits_have_mean_the_last_that_had_landed(bare, merged_before, expected):
    bare.commit()
    commits = twins(bare)
    for merged, commit in enumerate(commits, 1):
        merge(bare, commit, "Merge", "--allow-unrelated-histories")
        if merged == merged_before:
            bare.commit(message=f"Lift it\n\nSupersedes: {commit[:7]}")
    by_number = sorted(bare.json("notes", "--all"), key=lambda note: int(note["text"].split()[-1]))
    assert [note["state"] for note in by_number] == expected


@pytest.mark.parametrize("cause", ["retired", "superseded"])
def test_a_view_of_a_memory_names_the_notes_that_no_longer_hold(repo, cause):
    repo.start(note="Kept.")
    ref = repo.json("append", "Poll each second.")["ref"]
    before = repo.cli("view", "1")
    if cause == "retired":
        repo.cli("retire", ref, "--reason", "It was wrong.")
    else:
        repo.git("commit", "-q", "--allow-empty", "-m", f"Lift it\n\nSupersedes: {ref}")
    after = repo.cli("view", "1")
    assert (before.stderr, after.stdout) == ("", before.stdout)
    assert after.stderr == f"backlog-memory: {cause}, and no longer holds: Poll each second. [{ref}]\n"
