"""A revert ends the notes of what it reverted, and is a rejection itself."""

import pytest

from backlog_memory.notes.message import revert_in
from tests.steps import ask, change, code, notes_for, placed, reasons, revert, rewrite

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


def test_a_revert_by_pull_request_passes_over_later_work_on_its_files(bare):
    change(bare, "Cache it (#11)\n\nDecision: per thread", {"pool.py": code("cache", 4)})
    change(bare, "Add the pool (#12)\n\nLimit: one pool", {"pool.py": code("pool", 9)})
    rewrite(bare, f"Revert #11\n\n{WHY}", {"pool.py": code("pool", 9)})
    states = {one["kind"]: one["state"] for one in bare.json("notes", "--all")}
    assert states == {"decision": "ended", "constraint": "live", "rejected": "live"}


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


@pytest.mark.parametrize(
    "message",
    [
        'Revert "Cache connections" (#12)\n\nReverts acme/shop#11\n\n{why}',
        'Revert "Keep them" (#12)\n\nReverts #11\n\n{why}',
        'Revert "Cache connections"\n\nThis reverts merge request !11\n\n{why}',
        'Merged PR 12: Revert "Cache connections"\n\n{why}',
        'Merged in revert-pr-11 (pull request #12)\n\nRevert "Cache connections (pull request #11)"\n\n{why}',
        "fix(pool): Revert 'Cache connections (#11)' (#12)\n\n{why}",
        "revert: Cache connections\n\n{why}",
        "revert: stop caching\n\n{why}\n\nRefs: {commit}",
        'Revert "Cache…\n\n… connections"\n\nThis reverts commit {commit}.\n\n{why}',
        'Revert "Cache connections"\n\nReason for revert: {why}\n\nOriginal change\'s description:\n> It is slow.',
    ],
)
def test_a_revert_is_known_in_each_hosts_words_and_gives_its_own_reason(bare, message):
    change(bare, "Add the pool", {"pool.py": code("pool", 9)})
    commit = change(bare, "Cache connections (#11)\n\nDecision: per thread", {"pool.py": code("cache", 4)})
    rewrite(bare, message.format(commit=commit, why=WHY), {"pool.py": code("pool", 9)})
    assert [text.partition(" — ")[2] for text in notes_for(bare, "pool.py")] == [f"reverted: {WHY}"]


@pytest.mark.parametrize(
    ("subject", "first", "restores"),
    [
        ('Revert "Partial index on orders"', "Partial index on orders", False),
        ('Revert "Revert button for drafts"', "Revert button for drafts", False),
        ('Revert "Revert "Cache""', "Cache", True),
        ('Reapply "Cache"', "Cache", True),
        ('Revert "Reland "Cache""', "Cache", False),
        ('Partially revert "Cache"', None, None),
        ("Revert the cache", None, None),
    ],
)
def test_the_words_of_the_reverted_subject_change_nothing(subject, first, restores):
    found = revert_in(subject)
    assert (found[3:] if found else (None, None)) == (first, restores)


@pytest.mark.parametrize(("count", "is_rejected"), [(4, False), (1, True)])
def test_a_rejection_ends_when_most_of_its_lines_land_again_under_any_subject(cached, count, is_rejected):
    revert(cached, why=WHY)
    change(cached, "Speed the pool up", {"pool.py": code("cache", count)})
    assert (REJECTION in notes_for(cached, "pool.py")) == is_rejected


@pytest.mark.parametrize(
    ("landed", "reverted"),
    [
        ("Merged PR 11: Cache it", 'Merged PR 12: Revert "Cache it"'),
        ("Cache it", "Take it back\n\nReverted commit `{}`."),
        ("Cache it", "Take it back\n\nIt broke the build. This reverts commit\n{}."),
        ("Cache it", "Revert {}"),
        ("Cache it (#11)", "Revert #11"),
        ("Cache it", 'SHOP-12 Revert "Cache it"'),
        ("Cache it", ':rewind: Revert "Cache it"'),
        ("Cache it", '⏪ Revert "Cache it"'),
        ("feat(db): cache it", "revert(db): cache it"),
        ("feat: cache it (#11)", "revert: drop the cache (#12)\n\nRefs: #11"),
    ],
)
def test_a_revert_finds_its_target_behind_any_prefix(bare, landed, reverted):
    change(bare, "Begin", {"pool.py": code("pool", 9)})
    commit = change(bare, f"{landed}\n\nDecision: per thread", {"pool.py": code("cache", 4)})
    rewrite(bare, reverted.format(commit), {"pool.py": code("pool", 9)})
    assert {one["kind"]: one["state"] for one in bare.json("notes", "--all")} == {
        "rejected": "live",
        "decision": "ended",
    }


@pytest.mark.parametrize(
    ("is_known", "what"), [(True, "Cache connections"), (False, "What “Drop the cache” took back")]
)
def test_what_is_rejected_is_the_reverted_work_and_not_the_revert(cached, is_known, what):
    target = cached.cache if is_known else "1a2b3c4"
    rewrite(cached, f"Drop the cache\n\n{WHY}\n\nReverts {target} #12", {"pool.py": code("pool", 9)})
    assert [one["text"] for one in cached.json("notes", "--kind", "rejected")] == [f"{what} — reverted: {WHY}"]


def test_a_subject_of_many_empty_tags_is_no_revert():
    assert revert_in("[] " * 60 + "reverting") is None


def test_a_revert_took_out_the_long_lines_that_it_did_not_move(bare):
    change(bare, "Begin", {"pool.py": code("pool", 1)})
    rewrite(bare, "Cache", {"pool.py": "", "cache.py": f"{code('pool', 1)}x = 1\n{code('cache', 1)}"})
    revert(bare)
    for _ in range(2):
        (removed,) = ask(bare, lambda index: list(index.removed_by_reverts().values()))
        assert removed == {"cache.py": [b"cache_total_1=add_cache(basket,1)"]}


@pytest.mark.parametrize("message", ['Revert "Cache"', "Revert #11"])
def test_a_revert_undoes_the_latest_commit_before_it_that_fits(bare, message):
    for number in range(2):
        change(bare, f"Cache (#11)\n\nDecision: try {number}", {"pool.py": code(f"cache{number}", 4)})
    rewrite(bare, message, {"pool.py": code("cache0", 4)})
    change(bare, "Cache (#11)\n\nDecision: try 2", {"pool.py": code("cache2", 4)})
    assert sorted(notes_for(bare, "pool.py")) == ["try 0", "try 2"]


def test_a_rejection_names_the_commit_with_which_its_code_came_back(cached):
    revert(cached, why=WHY)
    change(cached, "Unrelated", {"pool.py": code("other", 2)})
    change(cached, "Speed the pool up", {"pool.py": code("cache", 4)})
    change(cached, "Later", {"pool.py": code("later", 2)})
    assert (
        ask(cached, lambda index: index.reverts.overruled_by(*index.commits.reverts()).subject) == "Speed the pool up"
    )
