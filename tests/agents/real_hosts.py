"""What reaches the model through the real hosts. `make test-hosts` installs them and runs this; it needs Linux.

With RECORD_PAYLOADS=1 it also renews the payloads that `make test` replays.
"""

import json
import os
import re

import pytest

from backlog_memory.agents.hosts import Payload
from backlog_memory.agents.tools import ToolCall
from tests.agents.agent import PAYLOADS, recorded
from tests.agents.drivers import DRIVERS, Claude, Codex, Copilot, Gemini
from tests.agents.story import ABOUT_LIMIT, LIMIT, OF_STARTED, OF_WAITING, PLAIN, set_up
from tests.steps import change, code, rewrite

REMINDER = "left no note"
APPEND = 'backlog-memory append "Walnut trim lasts longer" --section "Key Decisions"'


@pytest.fixture(params=DRIVERS)
def host(request, story):
    set_up(story, request.param)
    return DRIVERS[request.param](story)


def times(text, requests):
    return [request.count(text) for request in requests]


@pytest.mark.parametrize("folder", ["", "src"])
def test_the_started_task_arrives_once(host, folder):
    assert times(OF_STARTED, host.converse(prompt="Finish task-2.", cwd=folder)) == [1]


def test_the_started_task_arrives_once_in_a_fresh_clone(host):
    assert times(OF_STARTED, type(host)(host.repo.clone("clone")).converse()) == [1]


def test_a_note_written_by_hand_since_the_last_session_arrives_once(host):
    host.repo.add("backlog/memory/task-2.md", "\n- Ochre fades.\n")
    assert times("Ochre fades.", host.converse()) == [1]


def test_a_files_note_arrives_with_the_first_read_and_not_again(host):
    assert times(ABOUT_LIMIT, host.converse(*host.change(LIMIT)))[:3] == [0, 1, 1]


def test_an_edit_brings_the_reason_for_the_lines_that_it_changed(host):
    rewrite(host.repo, "Count", {"src/pool.py": code("pool", 9)})
    change(host.repo, "Set the value\n\nConstraint: The broker takes one channel", {"src/pool.py": "VALUE = 1\n"})
    requests = host.converse(host.read_lines("src/pool.py", 1, 3), host.change("src/pool.py")[-1])
    assert times("takes one channel", requests)[:3] == [0, 0, 1] and "have just changed" in requests[2]


def test_a_prompt_brings_the_task_that_it_names(host):
    assert times(OF_WAITING, host.converse(prompt="Please pick up TASK-3.")) == [1]


def test_reading_a_file_without_notes_adds_nothing(host):
    before, after = host.converse(host.read(PLAIN))
    assert "VALUE = 1" in after and times("backlog-memory", [after]) == times("backlog-memory", [before])


def test_a_change_without_a_note_earns_one_reminder_which_stats_follows_up(host):
    requests = host.converse(*host.change(PLAIN), (None, "Done."), host.run(APPEND))
    assert [REMINDER in request for request in requests] == [False, False, False, True, True]
    assert "Walnut trim" in host.repo.cli("view", "2").stdout
    assert host.repo.json("stats")["agents"]["notes_after_reminder"] == 1


def test_a_change_with_a_note_earns_none(host):
    assert times(REMINDER, host.converse(*host.change(PLAIN), host.run(APPEND))) == [0, 0, 0, 0]


def test_work_in_a_worktree_gets_its_notes_and_the_reminder_for_its_task(host):
    host.repo.git("worktree", "add", "-q", "trees/export", "-b", "task-3-export")
    host.repo.task(3, "In Progress", "Export invoices", base="trees/export/backlog")
    requests = host.converse(*host.change(f"trees/export/{LIMIT}"))
    assert times(ABOUT_LIMIT, requests) == [0, 1, 1, 1]
    assert ["append task-3" in request for request in requests] == [False, False, False, True]


def test_an_attached_file_brings_its_notes(host):
    assert times(ABOUT_LIMIT, host.converse(prompt=f"Explain @{LIMIT} to me.")) == [1]


def test_a_run_with_the_hooks_turned_off_gets_no_notes_and_no_reminder(host):
    requests = host.converse(*host.change(LIMIT), BACKLOG_MEMORY_AGENT="off")
    assert times(ABOUT_LIMIT, requests) == [0, 0, 0] and host.repo.read(LIMIT) == "VALUE = 2\n"


def test_codex_asks_no_approval_for_an_mcp_tool_that_only_reads(story):
    server = ["-c", 'mcp_servers.memory={command="backlog-memory",args=["mcp"],required=true,startup_timeout_sec=60}']
    step = "mcp__memory.why", {"path": LIMIT}
    in_answer = story.cli("why", LIMIT, "--format", "json").stdout.count(ABOUT_LIMIT)
    assert in_answer and times(ABOUT_LIMIT, Codex(story).converse(step, options=server)) == [0, in_answer]


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"], indirect=True)
def test_every_hook_runs_in_a_subfolder(host):
    path = "limit.py" if host.name == "codex" else LIMIT  # the others take whole paths
    last = host.converse(*host.change(path), prompt="Look at task-3.", cwd="src")[-1]
    assert [last.count(text) for text in (OF_STARTED, OF_WAITING, ABOUT_LIMIT)] == [1, 1, 1] and REMINDER in last


@pytest.mark.parametrize("folder", ["", "src"])
@pytest.mark.parametrize("hosts", [["claude"], ["claude", "copilot"]])
def test_copilot_gets_each_thing_once_though_it_runs_claude_codes_hooks_too(story, hosts, folder):
    set_up(story, *hosts)
    host = Copilot(story)
    last = host.converse(*host.change(LIMIT), prompt="Look at task-3.", cwd=folder)[-1]
    assert [last.count(text) for text in (OF_STARTED, OF_WAITING, ABOUT_LIMIT, REMINDER)] == [1, 1, 1, 1]


def test_claude_code_gets_a_note_again_after_a_compaction_but_not_after_resuming(story):
    set_up(story, "claude")
    host = Claude(story)
    host.converse(host.read(LIMIT))
    assert times(ABOUT_LIMIT, host.converse(host.run(f"cat {LIMIT}"), options=["--continue"])) == [1, 1]
    host.converse(prompt="/compact", options=["--continue"])
    assert times(ABOUT_LIMIT, host.converse(host.run(f"cat {LIMIT}"), options=["--continue"])) == [0, 1]


def test_codex_gets_a_note_again_after_each_compaction(story):
    set_up(story, "codex")
    host = Codex(story)
    host.converse(host.read(LIMIT), host.read(LIMIT), options=["-c", "model_auto_compact_token_limit=100"])
    assert story.json("stats")["agents"]["notes_delivered"]["file"] == 2


def test_gemini_gets_a_note_again_after_a_compaction_that_no_event_announces(story):
    set_up(story, "gemini")
    host = Gemini(story)
    host.compacts_at = 0.005
    # It compacts only up to a prompt, and the reminder is one.
    requests = host.converse(host.read(LIMIT), *host.change(PLAIN), (None, "Done."), host.read(LIMIT))
    assert times(ABOUT_LIMIT, requests) == [0, 1, 1, 1, 0, 1]


def test_every_command_for_agents_works_in_the_sandbox_of_codex(story):
    set_up(story, "codex")
    commands = (
        "context",
        f"context --path {LIMIT}",
        f"why {LIMIT}",
        "search counters --all",
        "view",
        "related",
        "list",
        "sync",
    )
    parallel = 'for n in 1 2 3 4 5 6; do backlog-memory append "Parallel $n" & done; wait'
    checks = "; ".join(f"backlog-memory {command} >/dev/null || echo BRO''KE: {command}" for command in commands)
    host = Codex(story)
    last = host.converse(host.run(f"touch .git/probe; {parallel}; {checks}; echo FINI''SHED"))[-1]
    assert not story.exists(".git/probe") and "FINISHED" in last and "BROKE:" not in last
    assert story.cli("view", "2").stdout.count("Parallel") == 6


def spy_on(host):
    """Returns the file in which the payloads will be, one to a line."""
    log = host.home / "payloads"
    spy = f'#!/bin/sh\n[ "$1" != context ] || printf "%s\\n" "$(cat)" >>"{log}"\n'
    host.repo.script("../spy/backlog-memory", spy)
    host.path = f"{host.repo.root.parent / 'spy'}{os.pathsep}{host.path}"
    return log


def test_a_read_of_some_lines_says_which_and_a_tool_without_files_runs_no_hook(host):
    host.repo.write(PLAIN, "".join(f"line_{number}\n" for number in range(1, 20)))
    log = spy_on(host)
    last = host.converse(host.without_files, host.read_lines(PLAIN, 5, 7))[-1]
    (payload,) = (payload for payload in map(Payload, log.read_bytes().splitlines()) if payload.tool)
    assert [number for number in range(1, 10) if f"line_{number}" in last] == [5, 6, 7]
    assert [file.lines for file in ToolCall(payload.tool, payload.tool_input, host.repo.root).mentions] == [(5, 7)]


def test_the_payloads_that_are_replayed_have_the_fields_that_the_host_sends(host):
    log = spy_on(host)
    host.converse(*host.change(LIMIT), host.run("backlog-memory list"))
    text = log.read_text().replace(str(host.repo.root), "ROOT").replace(str(host.home), "HOME")
    text = re.sub(r'"HOME/[^"]*"', '"HOME/transcript.jsonl"', text)
    payloads = [json.loads(line) for line in text.splitlines() if line]
    sent = dict(zip(("start", "prompt", "read", "edit", "shell", "stop"), payloads, strict=True))
    if os.environ.get("RECORD_PAYLOADS"):
        (PAYLOADS / f"{host.name}.json").write_text(json.dumps(sent, indent=2) + "\n")
    assert {name: set(fields) for name, fields in sent.items()} == {
        name: set(fields) for name, fields in recorded(host.name).items()
    }


def test_a_subagent_of_claude_code_gets_the_tasks_decisions(story):
    set_up(story, "claude")
    story.write("CLAUDE.md", "")  # which a subagent would load too
    job = {"description": "Look", "prompt": "Count the banners.", "subagent_type": "general-purpose"}
    requests = Claude(story).converse(("Agent", job))
    of_subagent = [one for one in requests if "Count the banners." in one and "Carry on." not in one]
    assert times(OF_STARTED, of_subagent[:1]) == [1]
