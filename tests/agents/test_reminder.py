"""Who is reminded at a stop, and who is left alone."""

import pytest

from backlog_memory.agents.hosts import HOSTS
from tests.agents.agent import Agent, started
from tests.agents.story import PLAIN

TASK, MEMORY = "backlog/tasks/task-2 - Paint-the-banner.md", "backlog/memory/task-2.md"


@pytest.mark.parametrize("host", HOSTS)
def test_a_change_without_a_note_earns_one_reminder(story, host):
    agent = started(story, host)
    assert agent.stop() == ""
    agent.edit(PLAIN)
    assert "`backlog-memory append task-2 " in agent.stop()
    agent.edit("src/new.py")
    agent.compact()
    assert agent.stop() == ""


@pytest.mark.parametrize(
    "command",
    [
        f"echo more >>{PLAIN}",
        f"rm {PLAIN}",
        "touch made.py && git add -A && git commit -qm 'Make a file'",
        f"touch made.py && printf '\\n## Implementation Plan\\n\\n1. Paint.\\n' >>'{TASK}'",
    ],
)
def test_a_change_through_the_shell_counts(story, command):
    agent = started(story, "codex")
    agent.shell(command)
    assert "task-2" in agent.stop()


@pytest.mark.parametrize(
    "command",
    [
        "backlog-memory append 'Two coats.'",
        "backlog-memory append 'Two coats.' && git commit -qam Paint",
        f"echo '- Two coats.' >>{MEMORY}",
        f"printf '\\n## Implementation Notes\\n\\nPainted twice.\\n' >>'{TASK}'",
        "git commit -qam Paint -m 'Rejected: one coat | it streaks'",
        "backlog-memory learn lesson 'Two coats' 'One streaks.'",
    ],
)
def test_any_kind_of_note_spares_the_reminder(story, command):
    agent = started(story, "codex")
    agent.edit(PLAIN)
    agent.shell(command)
    assert agent.stop() == ""


def test_notes_from_before_the_session_do_not_spare_it(story):
    agent = started(story, "codex")
    story.commit(
        "--allow-empty", message="Earlier\n\nDecision: Paint by hand.", GIT_COMMITTER_DATE="2025-01-01T12:00:00Z"
    )
    story.cli("append", "Yesterday's note.")
    agent.fields = {"session_id": "today"}
    agent.start()
    agent.edit(PLAIN)
    agent.shell("git commit -qam Paint")
    assert "task-2" in agent.stop()


def test_changes_from_before_the_session_are_not_the_agents(story):
    agent = started(story, "codex")
    story.write(PLAIN, "VALUE = 3\n")
    agent.fields = {"session_id": "today"}
    agent.start()
    agent.shell("python -c pass")
    assert agent.stop() == ""


def test_what_a_person_changes_while_the_agent_only_reads_is_not_the_agents(story):
    agent = started(story, "codex")
    story.write(PLAIN, "VALUE = 3\n")
    agent.shell(f"git diff | head; sed -n 1p {PLAIN} 2>/dev/null")
    assert agent.stop() == ""


@pytest.mark.parametrize("path", ["backlog/docs/plan.md", "scratch.log", "../outside.py"])
def test_the_backlog_and_what_git_does_not_track_are_not_work_on_a_task(story, path):
    story.write(".gitignore", "*.log\n")
    agent = started(story, "claude")
    agent.edit(path)
    assert agent.stop() == ""


def test_with_no_task_started_there_is_no_reminder(story):
    story.task(2, "To Do", "Paint the banner")
    agent = started(story, "claude")
    agent.edit(PLAIN)
    assert agent.stop() == ""


def test_a_task_that_the_session_finished_is_still_worth_a_note(story):
    agent = started(story, "claude")
    agent.edit(PLAIN)
    story.task(2, "Done", "Paint the banner")
    story.commit()
    assert "append task-2" in agent.stop()


@pytest.mark.parametrize(
    ("branch", "prompt", "expected"),
    [
        ("task-3-export", "Go on.", "append task-3"),
        ("work", "Do task-3.", "append task-3"),
        ("work", "Go.", "task-2, task-3"),
    ],
)
def test_of_several_started_tasks_the_branch_or_the_prompt_picks_one(story, branch, prompt, expected):
    story.task(3, "In Progress", "Export invoices")
    story.git("switch", "-qc", branch)
    agent = started(story, "claude")
    agent.prompt(prompt)
    agent.edit(PLAIN)
    assert expected in agent.stop()


@pytest.mark.parametrize(
    ("host", "fields"), [("claude", {"stop_hook_active": True}), ("cursor", {"status": "aborted"})]
)
def test_an_agent_that_was_sent_back_or_interrupted_may_stop(story, host, fields):
    agent = started(story, host)
    agent.edit(PLAIN)
    assert agent.stop(**fields) == ""


@pytest.fixture
def pair(story):
    """Two sessions in one checkout."""
    first, second = started(story, "codex"), Agent(story, "codex")
    second.fields = {"session_id": "second"}
    second.start()
    return first, second


@pytest.mark.parametrize("change", [f"echo more >>{PLAIN}", "touch made.py"])
def test_another_sessions_change_is_not_ours_though_we_ran_programs_around_it(pair, change):
    tester, writer = pair
    tester.shell("python -c pass")
    writer.shell(change)
    tester.shell("python -c pass")
    assert tester.stop() == "" and "task-2" in writer.stop()


def test_what_a_person_changes_between_two_turns_is_not_the_agents(story):
    agent = started(story, "codex")
    agent.shell("python -c pass")
    story.write(PLAIN, "VALUE = 3\n")
    agent.prompt("Run the tests again.")
    agent.shell("python -c pass")
    assert agent.stop() == ""


@pytest.mark.parametrize(
    "command",
    [
        f"echo '- Two coats.' >>{MEMORY}",
        f"printf '\\n## Implementation Notes\\n\\nPainted twice.\\n' >>'{TASK}'",
        "git commit -q --allow-empty -m Paint -m 'Rejected: one coat | it streaks'",
        "backlog-memory learn lesson 'Two coats' 'One streaks.'",
    ],
)
def test_a_note_spares_only_the_session_that_wrote_it(pair, command):
    silent, noting = pair
    silent.edit(PLAIN)
    noting.edit("src/new.py")
    noting.shell(command)
    assert "task-2" in silent.stop() and noting.stop() == ""


def test_each_of_two_sessions_keeps_its_note_in_one_memory(pair):
    for number, agent in enumerate(pair):
        agent.edit(f"src/new{number}.py")
        agent.shell(f"backlog-memory append 'Coat {number}.'")
    assert [agent.stop() for agent in pair] == ["", ""]


def test_a_note_over_mcp_is_the_sessions_own(story, pair):
    for agent in pair:
        agent.edit(PLAIN)
    ref = story.cli("append", "3", "Two coats.").stdout
    tool = {"tool_name": "mcp__backlog_memory__append_task_memory", "tool_input": {}, "tool_response": ref}
    pair[1].context("file", pair[1].payload("shell", **tool))
    assert "task-2" in pair[0].stop() and pair[1].stop() == ""


def test_a_note_on_another_task_spares_the_reminder_only_if_the_session_wrote_it(story, pair):
    for agent in pair:
        agent.edit(PLAIN)
    story.cli("append", "3", "From a person.")
    pair[1].shell("backlog-memory append 3 'From the agent.'")
    assert "append task-2" in pair[0].stop() and pair[1].stop() == ""


def test_the_reminder_waits_for_subagents_but_not_for_a_server(story):
    agent = started(story, "claude")
    agent.edit(PLAIN)
    assert agent.stop(background_tasks=[{"type": "subagent", "status": "running"}]) == agent.stop(agent_id="sub") == ""
    left = [{"type": "shell", "status": "running"}, {"type": "subagent", "status": "completed"}, 7]
    assert "task-2" in agent.stop(background_tasks=left)


@pytest.mark.parametrize(
    ("body", "is_reminded"),
    [("Teal now.", True), ("We use teal because the printer turns red into brown on this paper.", False)],
)
def test_a_commit_message_that_gives_a_reason_counts_as_a_note(story, body, is_reminded):
    agent = started(story, "claude")
    agent.edit(PLAIN)
    agent.shell(f"git commit -qam 'task-2: paint' -m '{body}'")
    assert bool(agent.stop()) == is_reminded
