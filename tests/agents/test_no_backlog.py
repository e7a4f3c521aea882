"""Agents in a repository that has only its history."""

import shutil

import pytest

from tests.agents.agent import CONTEXT_KEYS, started
from tests.steps import change, code

REASON = "The broker takes 64 channels"


@pytest.fixture
def plain(bare):
    shutil.rmtree(bare.backlog)
    change(bare, f"Bound the queue\n\nConstraint: {REASON}", {"src/queue.py": code("queue", 5)})
    return bare


@pytest.mark.parametrize("host", CONTEXT_KEYS)
def test_a_read_brings_the_reason_and_nothing_creates_a_backlog(plain, host):
    agent = started(plain, host)
    assert REASON in agent.read("src/queue.py")
    agent.edit("src/queue.py")
    assert agent.stop() == "" and not plain.backlog.exists()


def test_the_instructions_ask_for_reasons_in_the_commit_message(plain):
    plain.cli("init", "--agent", "codex")
    assert "in the commit message" in plain.read("AGENTS.md") and "append" not in plain.read("AGENTS.md")


def test_doctor_tries_the_hooks_and_uninstall_leaves_no_trace(plain):
    plain.cli("init", "--agent", "claude")
    assert plain.json("doctor")["status"] == "healthy"
    plain.cli("uninstall")
    assert plain.status() == []


def test_a_command_that_needs_a_task_points_to_trailers(plain):
    assert "trailer" in plain.cli("append", "1", "A note.", status=1).stderr and not plain.backlog.exists()
