"""The committed commands, in each way that a host starts them, and those that the second release wrote."""

import json
import re
import shutil

import pytest

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.install import jsonc
from tests.agents.agent import Agent, path_without_us, started
from tests.agents.story import ABOUT_LIMIT, LIMIT, OF_STARTED, OF_WAITING, set_up
from tests.agents.test_setup import LOCAL, SETTINGS
from tests.scratch import BIN, Scratch

PWSH = shutil.which("pwsh")
OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
needs_pwsh = pytest.mark.skipif(not PWSH, reason="PowerShell (`pwsh`) is not on PATH")


def on_windows(repo, host, **env):
    agent = Agent(repo, host, **OFFLINE, **env)
    agent.powershell = PWSH
    return agent


@needs_pwsh
@pytest.mark.parametrize("host", HOSTS)
def test_each_command_works_in_powershell(story, host):
    story.cli("append", "1", f"Größe → `{LIMIT}` stays.", "--section", "Key Decisions")
    set_up(story, host)
    (story.backlog / "memory/.context.md").unlink(missing_ok=True)  # so that the hook has to say it
    agent = on_windows(story, host)
    assert OF_STARTED in agent.start()
    assert "prompt" not in HOSTS[host].events or OF_WAITING in agent.prompt("Then task-3.")
    assert "Größe →" in agent.edit(LIMIT) and "left no note" in agent.stop()
    assert ABOUT_LIMIT in agent.compact() + agent.read(LIMIT)


@needs_pwsh
@pytest.mark.parametrize("host", ["codex", "gemini", "cursor"])
def test_in_powershell_the_launcher_is_found_and_a_teammate_without_us_hears_nothing(story, host):
    set_up(story, host)
    assert ABOUT_LIMIT in on_windows(story, host, PATH=path_without_us(story)).read(LIMIT)
    teammate = on_windows(story.clone("clone"), host, PATH=path_without_us(story))
    assert teammate.call("file", teammate.payload("read")).said == ""


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_command_holds_nothing_that_powershell_5_or_gemini_would_change(host):
    """PowerShell 5.1 drops the double quotes in an argument and has no `||`. Gemini CLI expands `$NAME`."""
    for event in host.events:
        before, alias, after = host.command(event).split("'")
        assert re.fullmatch(r"[a-z -]+", before + after) and '"' not in alias and not re.search(r"\$[A-Z{]", alias)


def test_the_reply_is_ascii_whatever_the_notes_hold(story):
    story.cli("append", "1", f"Größe → `{LIMIT}` stays.", "--section", "Key Decisions")
    agent = started(story, "codex")
    reply = agent.call("file", agent.payload("read")).stdout
    assert reply.isascii() and "Größe →" in str(json.loads(reply))


def test_claude_codes_command_gets_the_here_document_that_cursor_appends(story):
    payload = Agent(story, "cursor").payload("read", prompt="$(touch ran) `touch ran`")
    assert ABOUT_LIMIT in started(story, "claude").call("file", payload, "cursor").stdout and not story.exists("ran")


def test_a_payload_with_byte_order_marks_is_read(story):
    agent = started(story, "cursor")
    assert ABOUT_LIMIT in agent.context("file", "\ufeff\ufeff" + agent.payload("read"))


def test_the_launcher_is_found_from_a_worktree_of_a_clone_with_an_awkward_name(story):
    set_up(story, "codex")
    clone = story.clone("c: [it's] *")
    clone.cli("init")
    clone.git("worktree", "add", "-q", "../side")
    assert ABOUT_LIMIT in Agent(Scratch(clone.root.parent / "side"), "codex", PATH=path_without_us(story)).read(LIMIT)


def test_a_payload_without_a_folder_is_about_the_one_that_the_hook_started_in(story):
    agent = started(story, "codex")
    payload = json.dumps({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "cat limit.py"}})
    assert ABOUT_LIMIT in story.run("sh", "-c", agent.command("file"), stdin=payload, cwd="src").stdout


@pytest.mark.parametrize(
    ("host", "wanted", "others"),
    [
        ("claude", "Read Edit Write NotebookEdit Bash PowerShell mcp__fs__read_file", "TodoWrite WebFetch Agent Glob"),
        ("codex", "Bash apply_patch mcp__backlog_memory__append_task_memory", "update_plan mcp__browser__click"),
        ("gemini", "read_file read_many_files write_file replace run_shell_command", "web_fetch glob write_todos"),
        ("copilot", "view edit create apply_patch bash powershell", "web_fetch task ask_user"),
        ("cursor", "Read Write Shell Delete MCP:read_file", "ReadLints WriteShellStdin Fetch"),
    ],
)
def test_the_file_hook_is_only_for_tools_that_can_name_a_file(repo, host, wanted, others):
    repo.cli("init", "--agent", host)
    (entry,) = jsonc.load(repo.read(HOSTS[host].settings))["hooks"][HOSTS[host].events["file"]]
    matches = re.fullmatch if host == "copilot" else re.search
    assert [tool for tool in f"{wanted} {others}".split() if matches(entry["matcher"], tool)] == wanted.split()


def test_one_run_can_turn_the_hooks_off_and_doctor_still_tries_them(story):
    set_up(story, "codex")
    agent = Agent(story, "codex", BACKLOG_MEMORY_AGENT="off")
    assert (agent.start(), agent.prompt("task-3"), agent.edit(LIMIT), agent.stop()) == ("", "", "", "")
    assert not list((story.root / ".git").glob("backlog-memory/*/sessions/*"))
    assert "BACKLOG_MEMORY_AGENT is `off`" in story.cli("doctor", BACKLOG_MEMORY_AGENT="off").stdout


def second_release(repo, name, file=None):
    """Writes a host's settings as that release did."""
    host, hooks = HOSTS[name], {}
    for event, theirs in host.events.items():
        call = f"backlog-memory context --host {name}" + ("" if event == "start" else f" --on {event}")
        command = f'exec 2>/dev/null; PATH="$PATH:$(git rev-parse --git-common-dir)/backlog-memory" {call} || true'
        handler = {"command": command, **host.handler}
        manual = {"matcher": "manual"} if event == "compact" else {}
        hooks[theirs] = [{**manual, "hooks": [handler]} if host.nests else handler]
    repo.write(file or host.settings, json.dumps({"hooks": hooks} | ({} if host.nests else {"version": 1}), indent=2))


@pytest.mark.parametrize("host", HOSTS)
def test_a_plain_init_upgrades_the_second_releases_hooks(story, host):
    set_up(story, host)
    current = json.loads(story.read(HOSTS[host].settings))
    second_release(story, host)
    story.cli("init")
    assert json.loads(story.read(HOSTS[host].settings)) == current and story.json("init") == []


def test_the_second_releases_hooks_work_until_then_and_doctor_offers_the_upgrade(story):
    set_up(story, "codex")
    second_release(story, "codex")
    assert ABOUT_LIMIT in Agent(story, "codex", PATH=path_without_us(story)).read(LIMIT)
    assert "init --agent codex" in story.cli("doctor", status=1).stdout


def test_an_upgrade_keeps_the_users_own_hook_and_leaves_out_what_they_took_out(story):
    set_up(story, "codex")
    second_release(story, "codex")
    hooks = json.loads(story.read(".codex/hooks.json"))["hooks"]
    hooks["PostToolUse"][0]["hooks"].append({"command": "mine"})
    del hooks["Stop"]
    story.write(".codex/hooks.json", json.dumps({"hooks": hooks}))
    story.cli("init")
    hooks = json.loads(story.read(".codex/hooks.json"))["hooks"]
    assert (
        hooks["PostToolUse"] == [{"hooks": [{"command": "mine"}]}, HOSTS["codex"].hook("file")] and "Stop" not in hooks
    )


def test_local_settings_that_lag_behind_a_teammates_upgrade_are_named_and_mended(story):
    set_up(story, "claude")
    second_release(story, "claude", LOCAL)
    assert "lacks our current hooks" in story.cli("doctor").stdout
    story.cli("init")
    assert json.loads(story.read(LOCAL)) == json.loads(story.read(SETTINGS))


def test_where_there_is_no_sh_the_status_callback_is_left_unset_and_doctor_explains_a_teammates(bare):
    (programs := bare.root.parent / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    path = f"{BIN}:{programs}"
    assert "needs `sh`" in bare.cli("init", PATH=path).stderr and "onStatusChange" not in bare.read(
        "backlog/config.yml"
    )
    bare.cli("init")
    assert "finds no `sh`" in bare.cli("doctor", status=None, PATH=path).stdout
    assert "finds no `sh`" not in bare.cli("doctor", status=None).stdout
