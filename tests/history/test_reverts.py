"""A revert ends the notes of what it reverted, and is a rejection itself."""

import pytest

from tests.steps import change, code, notes_for, placed, reasons, revert

WHY = "Forked workers inherited the sockets."
REJECTION = f"Cache connections — reverted: {WHY}"


@pytest.fixture
def cached(bare):
    bare.task(1, "In Progress")
    change(bare, "Add the pool\n\nLimit: one pool", {"pool.py": code("pool", 9)})
    bare.cache = change(bare, "Cache connections\n\nDecision: per thread\nTask: task-1", {"pool.py": code("cache", 4)})
    return bare


def test_a_revert_ends_the_notes_in_every_output_and_says_why(cached):
    revert(cached, why=WHY)
    assert set(notes_for(cached, "pool.py")) == set(reasons(cached, "pool.py")) == {"one pool", REJECTION}
    outputs = (("context", "1"), ("search", "thread", "--all"), ("notes",), ("pr-section", "--range", "HEAD~2..HEAD"))
    assert not any("per thread" in cached.cli(*words).stdout for words in outputs)
    assert "(reverted)" in cached.cli("search", "cache connections", "--all").stdout


def test_reverting_the_revert_brings_the_notes_back_on_their_lines(cached):
    revert(cached, why=WHY)
    revert(cached)
    assert placed(cached, "pool.py") == {"one pool": [[1, 9]], "per thread": [[10, 13]]}
    revert(cached)
    assert set(notes_for(cached, "pool.py")) == {"one pool", REJECTION, "Cache connections — reverted"}


def test_a_reworded_revert_of_a_revert_is_no_rejection(cached):
    first = revert(cached, why=WHY)
    revert(cached)
    cached.commit("--amend", message=f"Try again\n\nThis reverts commit {first}.")
    assert set(notes_for(cached, "pool.py")) == {"one pool", "per thread"}


def test_landing_the_same_change_again_ends_the_rejection(cached):
    revert(cached, why=WHY)
    cached.git("cherry-pick", cached.cache)
    assert set(notes_for(cached, "pool.py")) == {"one pool", "per thread"}


def test_a_revert_without_a_hash_goes_by_its_subject(cached):
    revert(cached)
    cached.commit("--amend", message=f'Revert "Cache connections" (#9)\n\nReverts a/b#8\n\n{WHY}')
    assert set(notes_for(cached, "pool.py")) == {"one pool", REJECTION}


def test_reverting_a_commit_brings_back_what_it_superseded(cached):
    change(cached, f"Lift it\n\nSupersedes: {cached.cache}", {"other.py": "pass\n"})
    assert notes_for(cached, "pool.py") == ["one pool"]
    revert(cached)
    assert notes_for(cached, "pool.py") == ["one pool", "per thread"]


def test_reverting_a_merge_ends_what_it_landed(cached):
    cached.git("switch", "-qc", "side")
    change(cached, "Retry\n\nLimit: three tries", {"pool.py": code("retry", 3)})
    cached.git("switch", "-q", "main")
    cached.git("merge", "-q", "--no-ff", "side", "-m", "Merge the retries")
    revert(cached, "HEAD", "", "-m1")
    assert "three tries" not in notes_for(cached, "pool.py") and "Merge the retries — reverted" in notes_for(
        cached, "pool.py"
    )


def test_a_branch_elsewhere_does_not_offer_what_it_reverted(cached):
    cached.git("switch", "-qc", "task-2")
    cached.task(2, "In Progress")
    change(cached, "task-2: begin\n\nDecision: kept", {"b.py": "pass\n"})
    change(cached, "task-2: try\n\nDecision: undone", {"c.py": "pass\n"})
    revert(cached)
    cached.git("switch", "-q", "main")
    said = cached.cli("elsewhere", "--format", "json").stdout
    assert "kept" in said and "undone" not in said
