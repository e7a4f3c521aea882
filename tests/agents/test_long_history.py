"""No hook and no write waits for a long history, and what was missing follows."""

import os
import shutil
import subprocess
import time

import pytest

from backlog_memory.agents import background
from backlog_memory.backlog.project import Project
from tests.agents.agent import Agent
from tests.agents.story import OF_STARTED, PLAIN, set_up
from tests.steps import add_commits, change, spy_on_log

CONTEXT, TRAILER = "backlog/memory/.context.md", "Banners are 80 columns wide"


@pytest.fixture
def unread(story):
    """The started task has a trailer, behind more commits than a hook reads."""
    change(story, f"task-2: begin\n\nLimit: {TRAILER}", {PLAIN: "more\n"})
    add_commits(story, 1500)
    return story


def eventually(ask):
    for _ in range(200):
        if answer := ask():
            return answer
        time.sleep(0.2)
    return None


@pytest.mark.parametrize("later", [lambda agent: agent.prompt("Go on."), lambda agent: agent.shell("true")])
def test_the_start_gives_the_handover_at_once_and_the_history_follows(unread, later):
    set_up(unread, "codex")
    agent = Agent(unread, "codex")
    first = agent.start()
    assert OF_STARTED in first and "still being read" in first and TRAILER not in first
    news = eventually(lambda: later(agent))
    assert TRAILER in news and OF_STARTED not in news and later(agent) == ""


def test_a_write_leaves_the_history_to_the_background(unread):
    set_up(unread, "claude")
    read = spy_on_log(unread, extra='[ "$(ps -o sid= -p $$)" -eq "$SESSION" ] || exec "$REAL" "$@"')
    env = {"SESSION": str(os.getsid(0)), "REAL": shutil.which("git")}
    unread.cli("append", "Second note.", **env)
    assert "Second note." in unread.read(CONTEXT) and read() == 0
    assert eventually(lambda: TRAILER in unread.read(CONTEXT))


def test_a_context_file_that_cannot_be_rendered_fails_no_write(story):
    set_up(story, "claude")
    story.write("../site/sitecustomize.py", "import sys; sys.modules['backlog_memory.reports.markdown'] = None\n")
    done = story.cli("append", "Second note.", PYTHONPATH=str(story.root.parent / "site"))
    assert "was not refreshed" in done.stderr and "Second note." in story.cli("view").stdout


def test_the_builder_does_not_bring_a_deleted_checkout_back(unread):
    reading, go_on = unread.root.parent / "reading", unread.root.parent / "go on"
    pause = f'echo $PPID >"{reading}"; while [ ! -e "{go_on}" ]; do sleep 0.05; done'
    spy_on_log(unread, extra=f'if [ "$(ps -o sid= -p $$)" -ne {os.getsid(0)} ]; then {pause}; fi')
    unread.cli("context", "--host", "codex", "--on", "start", stdin="{}")
    builder = int(eventually(lambda: reading.exists() and reading.read_text()))
    shutil.rmtree(unread.root)
    has_ended = eventually(lambda: subprocess.getoutput(f"ps -o stat= -p {builder}")[:1] in ("", "Z"))
    go_on.touch()
    assert has_ended and not unread.root.exists()


def test_asking_whether_a_builder_is_at_work_makes_no_folder(bare):
    assert not background.is_running(Project(bare.backlog))
    assert not bare.exists(".git/backlog-memory")
