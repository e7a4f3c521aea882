"""Notes for a file and the handover for a prompt, replayed from what the real hosts sent."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from backlog_memory.agents.hosts import EVENTS, HOSTS
from backlog_memory.agents.tools import MAX_FILES
from tests.agents.agent import Agent, path_without_us, started
from tests.agents.story import ABOUT_LIMIT, LIMIT, OF_STARTED, OF_WAITING, PLAIN, set_up

WITH_PROMPTS = [name for name, host in HOSTS.items() if "prompt" in host.events]


@pytest.mark.parametrize("host", HOSTS)
def test_a_files_notes_arrive_once_until_a_compaction(story, host):
    agent = started(story, host)
    assert agent.read(PLAIN) == "" and ABOUT_LIMIT in agent.read(LIMIT)
    assert agent.read(LIMIT) == ""
    agent.compact()
    assert ABOUT_LIMIT in agent.edit(LIMIT)


@pytest.mark.parametrize("host", HOSTS)
def test_a_shell_command_brings_them_too(story, host):
    assert ABOUT_LIMIT in started(story, host).shell("cd src && head -5 limit.py")


def test_gemini_is_compacted_when_its_transcript_says_so_and_not_when_it_merely_considers_it(story):
    agent = started(story, "gemini")
    agent.read(LIMIT)
    agent.context("compact", agent.payload("start", trigger="auto"))
    assert agent.read(LIMIT) == ""
    agent.transcript.write_text('{"type":"user","content":[{"text":"<state_snapshot>…</state_snapshot>"}]}\n')
    assert ABOUT_LIMIT in agent.read(LIMIT) and agent.read(LIMIT) == ""


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_note_that_came_at_the_start_does_not_come_with_its_file(story, host):
    story.cli("append", "2", f"The banner reads `{PLAIN}` once.", "--section", "Key Decisions")
    agent = started(story, host)
    assert agent.read(PLAIN) == "" and "reads" in agent.read(PLAIN, session_id="one that had no start")


def test_an_agent_is_not_told_what_it_has_just_written(story):
    agent = started(story, "codex")
    agent.shell(f"backlog-memory append 'Keep `{PLAIN}` flat.' --section 'Key Decisions'")
    assert agent.read(PLAIN) == "" and "flat" in agent.read(PLAIN, session_id="another")


def test_a_subagent_does_not_use_up_the_main_agents_notes(story):
    agent = started(story, "claude")
    assert ABOUT_LIMIT in agent.read(LIMIT, agent_id="explorer") and ABOUT_LIMIT in agent.read(LIMIT)


def test_parallel_reads_deliver_once(story):
    agent = started(story, "claude")
    with ThreadPoolExecutor(5) as pool:
        assert "".join(pool.map(agent.read, [LIMIT] * 5)).count(ABOUT_LIMIT) == 1


def test_a_long_index_is_built_in_the_background_for_the_next_call_about_that_file(story):
    set_up(story, "codex")
    for number in range(10, 600):
        story.task(number, "To Do")
    agent = Agent(story, "codex")
    assert agent.read(LIMIT) == ""
    assert any(agent.shell("sleep 0.5") == "" and ABOUT_LIMIT in agent.read(LIMIT) for _ in range(120))


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_subagent_gets_the_tasks_reasons_and_the_strict_rules(story, host):
    story.cli("learn", "rule", "No print", "--set", "enforcement=strict")
    story.cli("learn", "rule", "Prefer tabs", "--set", "enforcement=advisory")
    teal = story.json("notes", "--task", "2", "--kind", "decision")[0]["ref"]
    ref = story.json("append", "2", "Decision: one coat")["ref"]
    story.cli("append", "2", "Halfway there.")
    agent = started(story, host)
    said = json.loads(agent.call("subagent", json.dumps({"session_id": "s", "agent_id": "a"})).stdout)
    assert said["hookSpecificOutput"]["hookEventName"] == "SubagentStart"
    assert said["hookSpecificOutput"]["additionalContext"] == (
        f"# task-2: Paint the banner\n\n## Key Decisions\n- Teal suits the banner [{teal}]\n\n"
        f"## Notes\n- Decision: one coat [{ref}]\n\n"
        "# Rules and requirements\n\n- Rule (strict): No print [no-print]\n"
    )
    story.settings("handover_to_subagents: false\n")
    assert agent.call("subagent", json.dumps({"session_id": "s", "agent_id": "b"})).stdout.strip() in ("", "{}")


def test_a_command_over_many_files_is_cut_short(story):
    names = [f"{number}.txt" for number in range(MAX_FILES)]
    for name in names:
        story.write(name, "")
    agent = started(story, "codex")
    assert agent.shell(f"cat {' '.join(names)} {LIMIT}") == ""
    assert ABOUT_LIMIT in agent.shell(f"cat {' '.join(names[1:])} {LIMIT}")


def test_a_large_result_is_read_to_its_end(story):
    assert ABOUT_LIMIT in started(story, "codex").read(LIMIT, tool_response="é\n" * 1_000_000)


@pytest.mark.parametrize("host", WITH_PROMPTS)
def test_a_prompt_brings_a_task_that_the_session_lacks_once(story, host):
    agent = started(story, host)
    handover = agent.prompt("Leave task-2 and task-99; do TASK-003.")
    assert OF_WAITING in handover and OF_STARTED not in handover
    assert agent.prompt("Back to task-3, then task-2.") == agent.prompt("Use 3 threads.") == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<summary>Task 3 of the plan is done</summary>\n</task-notification>",
        f"<system_notification>task-3 changed @{LIMIT}</system_notification>\nGo on.",
        f"Read @{PLAIN}\n--- Content from referenced files ---\n# task-3\n--- End of content ---",
        "This session changed files for a started task (task-2, task-3) and left no note.",
    ],
)
def test_what_the_host_puts_in_a_prompt_names_nothing(story, prompt):
    agent = started(story, "claude")
    assert agent.prompt(prompt) == "" and OF_WAITING in agent.prompt(f"<b>task-3</b> first. {prompt}")


@pytest.mark.parametrize("host", WITH_PROMPTS)
def test_an_attached_file_brings_its_notes_once_after_any_handover(story, host):
    agent = started(story, host)
    reply = agent.prompt(f"For task-3, change @{LIMIT}.")
    assert 0 < reply.index(OF_WAITING) < reply.index(ABOUT_LIMIT) and agent.read(LIMIT) == ""


def test_a_handover_leaves_room_for_an_attached_file(story):
    story.add("backlog/memory/task-3.md", "".join(f"- Note {n}\n" for n in range(2000)))
    reply = started(story, "codex").prompt(f"task-3 and @{LIMIT}")
    assert ABOUT_LIMIT in reply and 5000 < len(reply.encode()) <= 9500


def test_several_handovers_share_one_budget(story):
    for number in (4, 5):
        story.task(number, "To Do")
        story.write(f"backlog/memory/task-{number}.md", "## Notes\n\n" + "".join(f"- Note {n}\n" for n in range(900)))
    handover = started(story, "codex").prompt("task-4 and task-5")
    assert "# task-4" in handover and "# task-5" in handover and len(handover.encode()) <= 9500


def test_a_pasted_list_of_tasks_brings_none(story):
    story.task(4, "To Do")
    assert started(story, "codex").prompt("Sort these: task-1 task-2 task-3 task-4") == ""


def test_each_event_has_a_setting_that_turns_it_off(story):
    story.settings("notes_on_files: false\nhandover_on_prompt: false\nremind_on_stop: false\n")
    agent = started(story, "claude")
    assert (agent.edit(LIMIT), agent.prompt(f"task-3 @{LIMIT}"), agent.stop()) == ("", "", "")


@pytest.mark.parametrize("host", ["cursor", "copilot"])
def test_claude_codes_hook_leaves_a_host_to_its_own(story, host):
    own = started(story, host, "claude")
    borrowed = Agent(story, "claude").call("file", own.payload("read"))
    assert borrowed.stdout == "{}\n" and ABOUT_LIMIT in own.read(LIMIT)


def test_claude_codes_hook_serves_a_host_that_has_none(story):
    borrowed, payload = started(story, "claude"), Agent(story, "cursor").payload("read")
    assert ABOUT_LIMIT in json.loads(borrowed.call("file", payload).stdout)["additional_context"]


def test_a_gate_that_has_gone_is_mentioned_once(story):
    agent = started(story, "codex")
    story.remove(".git/hooks/pre-commit")
    assert "secret gate is off" in agent.prompt("Go on.") and agent.prompt("Go on.") == ""


ODD_PAYLOADS = [
    "",
    "not json",
    "[1]",
    "[" * 100_000,
    '{"session_id": "s", "prompt": "@\\u0000 @\\ud800 @' + "x" * 5000 + '", "background_tasks": 1}',
    '{"tool_name": "Read", "tool_input": {"path": "a", "offset": [], "view_range": [{}, "x"]}, "tool_response": []}',
    '{"tool_name": "Bash", "tool_input": {"command": "make", "cwd": "\\u0000\\ud800"}}',
    '{"tool_name": "Edit", "tool_input": {"path": "\\ud800", "edits": [1, {"old_string": 2}]}}',
    '{"cwd": 7, "session_id": {}, "tool_input": 3, "prompt": [], "workspace_roots": "x"}',
    '{"cwd": "/no/such\\u0000", "session_id": "../../x", "tool_input": {"file_path": "a\\u0000\\ud800"}}',
    '{"session_id": "\\ud800", "transcript_path": "\\u0000", "tool_input": {"command": "cat \'x <<E; cd \\ud800 *"}}',
]


@pytest.mark.parametrize("event", EVENTS)
def test_whatever_the_payload_the_answer_is_empty_json(story, event):
    set_up(story, "gemini")
    for payload in ODD_PAYLOADS:
        done = story.cli("context", "--host", "gemini", "--on", event, stdin=payload)
        assert (done.said, story.status()) == ("{}\n", [])


def test_an_event_of_a_later_version_is_answered_with_nothing(story):
    assert story.cli("context", "--host", "claude", "--on", "lunch").said == "{}\n"


def test_broken_settings_silence_the_hook_without_failing_it(story):
    agent = started(story, "claude")
    story.settings("pii: [")
    assert [agent.call(event, agent.payload("read")).said for event in ("start", "file")] == ["{}\n"] * 2


@pytest.mark.parametrize("installed", ["", "#!/bin/sh\necho 'unrecognized arguments' >&2\nexit 2\n"])
def test_the_commands_succeed_in_silence_with_an_older_version_or_none(story, installed):
    set_up(story, "gemini")
    clone = story.clone("clone")
    if installed:
        clone.script("../bin/backlog-memory", installed)
    agent = Agent(clone, "gemini", PATH=f"{clone.root.parent / 'bin'}{os.pathsep}{path_without_us(clone)}")
    assert [agent.call(event, "{}").said for event in EVENTS[:5]] == [""] * 5


def test_session_state_expires(story):
    agent = started(story, "codex")
    agent.read(LIMIT)
    kept = list((story.root / ".git").glob("backlog-memory/*/sessions/*"))
    for file in kept:
        os.utime(file, (time.time() - 15 * 86400,) * 2)
    agent.start(session_id="a later one")
    assert kept and not any(file.exists() for file in kept)


def test_damaged_session_state_starts_afresh(story):
    agent = started(story, "codex")
    (file,) = (story.root / ".git").glob("backlog-memory/*/sessions/*.json")
    file.write_text('{"version": 1, "given": 3')
    assert ABOUT_LIMIT in agent.read(LIMIT)


def test_stats_counts_what_was_delivered_and_what_came_of_a_reminder(story):
    agent = started(story, "codex")
    agent.prompt("task-3")
    agent.edit(LIMIT)
    agent.stop()
    agent.shell("backlog-memory append 2 'Two is enough.'")
    agent.stop(stop_hook_active=True)
    agent.stop()
    delivered = {"start": 1, "prompt": 1, "file": 1}
    assert story.json("stats")["agents"] == {"notes_delivered": delivered, "reminders": 1, "notes_after_reminder": 1}
    assert "1, and 1 note written after one" in story.cli("stats").stdout
