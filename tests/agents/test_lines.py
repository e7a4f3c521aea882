"""A read brings the notes of its lines, and an edit the reasons for what it changed."""

import pytest

from tests.agents.agent import CONTEXT_KEYS, started
from tests.agents.story import LIMIT
from tests.steps import change, code, revert

POOL = "src/pool.py"
TOP, BOTTOM, MIDDLE = "The broker takes 64 channels", "Closing twice crashes the driver", "One value for all"


def reason(word):
    return f"Fix the {word}\n\nWe retry the {word} once, because the first call fails while the cache is cold."


@pytest.fixture
def pool(story):
    change(story, f"Open\n\nDecision: {TOP}", {POOL: code("open", 5)})
    change(story, f"Set\n\nDecision: {MIDDLE}", {POOL: "VALUE = 1\n"})
    change(story, f"Close\n\nDecision: {BOTTOM}", {POOL: code("close", 5)})
    return story


def edit(agent):
    agent.repo.replace(POOL, "VALUE = 1", "VALUE = 2")
    return agent.context("file", agent.payload("edit", {LIMIT: POOL}))


def said(text):
    return [note for note in (TOP, MIDDLE, BOTTOM) if note in text]


def test_a_read_of_some_lines_brings_only_their_notes(pool):
    agent = started(pool, "claude")
    some = {"file_path": str(pool.root / POOL), "offset": 8, "limit": 2}
    assert said(agent.read(POOL, tool_input=some)) == [BOTTOM]
    assert said(agent.shell(f"sed -n 2,3p {POOL}")) == [TOP]
    assert said(agent.read(POOL)) == [MIDDLE]


@pytest.mark.parametrize("host", CONTEXT_KEYS)
def test_an_edit_brings_the_reason_for_its_lines_once(pool, host):
    agent = started(pool, host)
    told = edit(agent)
    assert said(told) == [MIDDLE] and "may matter to what you have just changed" in told and "line 6" in told
    pool.replace(POOL, "VALUE = 2", "VALUE = 1")
    assert edit(agent) == ""


def test_an_edit_counts_the_written_notes_that_it_has_no_room_for(story):
    notes = "".join(f"Decision: choice {number} {'stands for a long reason ' * 8}\n" for number in range(40))
    change(story, f"Set\n\n{notes}", {POOL: "VALUE = 1\n"})
    told = edit(started(story, "claude"))
    shown = told.count("- Decision: choice")
    assert 0 < shown < 40 and f"No room for {40 - shown} more written notes: see backlog-memory's `review`." in told


def test_an_edit_is_not_held_against_what_somebody_else_left_uncommitted(pool):
    pool.replace(POOL, "add_open(basket, 2)", "0")
    assert said(edit(started(pool, "claude"))) == [MIDDLE]


def test_an_edit_that_puts_reverted_code_back_is_told_so(pool):
    change(pool, "Cache the channels", {POOL: code("cache", 4)})
    revert(pool, why="It served closed ones.")
    agent = started(pool, "claude")
    pool.add(POOL, code("cache", 4))
    whole = {"file_path": str(pool.root / POOL), "content": pool.read(POOL)}
    told = agent.context("file", agent.payload("edit", tool_name="Write", tool_input=whole))
    assert "It served closed ones." in told and "you put its code back" in told


def test_only_a_read_of_a_short_range_brings_inferred_notes_and_at_most_two(story):
    for word in ("login", "upload", "search", "export"):
        change(story, reason(word), {POOL: code(word, 25)})
    agent = started(story, "claude")
    reads = ["cat", "sed -n 1,100p", "sed -n 1,2p", "sed -n 1,75p"]
    assert [agent.shell(f"{read} {POOL}").count("We retry the") for read in reads] == [0, 0, 0, 2]
