"""The MCP server, through the SDK's client."""

import asyncio
import json
import os
import re
import shutil
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.types import INVALID_PARAMS

from tests import fakes
from tests.samples import know
from tests.scratch import ACTIVE, BIN, Scratch
from tests.steps import change, code


def converse(repo, conversation):
    """Runs `conversation(call, client)` against a real server. `call` gives a tool's text."""

    async def run():
        server = StdioServerParameters(command=str(BIN / "backlog-memory"), args=["mcp"], cwd=repo.root, env=repo.env)
        async with Client(stdio_client(server)) as client:

            async def call(tool, *, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            await conversation(call, client)

    asyncio.run(run())


def test_memories_and_facts(repo):
    repo.start()
    repo.task(2, "Done")

    async def conversation(call, client):
        assert not any("allow" in tool.name for tool in (await client.list_tools()).tools)
        ref = await call("append_task_memory", task_id="2", content="Over MCP.", section="Resources")
        assert ref.startswith("task-2#")
        resources = (await client.list_resources()).resources
        assert {str(found.uri).rpartition("/")[2] for found in resources} == {"active", "task-1", "task-2"}
        repo.add(ACTIVE, f"- On disk {fakes.token()}\n")
        for name in ("task-1", "active"):
            assert "On disk [REDACTED" in (await client.read_resource(f"backlog://memory/{name}")).contents[0].text
        assert "Over MCP." in await call("read_task_memory", task_id="task-2")
        assert json.loads(await call("search_task_memory", query="mcp"))[0]["task_id"] == "task-2"
        assert "On disk" in str(json.loads(await call("get_memory_context"))["taskMemory"])
        assert "github-token" in await call("append_task_memory", task_id="1", content=fakes.token(), fails=True)
        assert "not a task id" in await call("read_task_memory", task_id="a/b", fails=True)
        await call("store_fact", key="k", value={"a": 1})
        await call("update_fact", key="k", value={"b": 2}, merge=True)
        found = json.loads(await call("retrieve_fact", key="k"))
        assert (found["tier"], found["value"]) == ("session", {"a": 1, "b": 2})

    converse(repo, conversation)


def test_a_memory_is_read_without_the_notes_that_have_ended(repo):
    repo.start(note="Kept.")
    retired, dropped, struck = (repo.json("append", text)["ref"] for text in ("Retired.", "Dropped.", "Struck."))
    repo.cli("retire", retired, "--reason", "It was wrong.")
    repo.cli("append", "Newer.", "--supersedes", struck)
    repo.commit(message=f"Lift it\n\nSupersedes: {dropped}")

    async def conversation(call, client):
        text = await call("read_task_memory", task_id=1)
        assert re.findall(r" - (\w+\.~*)", text) == ["Kept.", "Struck.~~", "Newer."]
        assert (await client.read_resource("backlog://memory/task-1")).contents[0].text == text

    converse(repo, conversation)


def test_files_knowledge_and_work_elsewhere(repo):
    repo.write("src/limit.py", "")
    repo.task(2, "To Do")
    know(repo, "pin", "lesson")
    repo.start()
    repo.git("worktree", "add", "-q", "../task-2")
    side = Scratch(repo.root.parent / "task-2")
    side.start(2, "Next door.")

    async def conversation(call, _):
        assert await call("get_file_notes", path="src/limit.py") == ""
        await call("append_task_memory", task_id="1", content="Bursts.", section="decisions", paths=["src/limit.py"])
        assert "Bursts." in await call("get_file_notes", path="src/limit.py")
        stories = json.loads(await call("why", path="src/limit.py"))
        assert [note["text"] for story in stories for note in story["notes"]] == ["Bursts."]
        assert [row["task_id"] for row in json.loads(await call("elsewhere"))] == ["task-2"]
        assert "unmerged" in (unmerged := await call("read_task_memory", task_id="2")) and "Next door." in unmerged
        await call("retire_knowledge", id="pin", reason="Fixed.")
        assert json.loads(await call("list_knowledge")) == []
        assert json.loads(await call("view_knowledge", id="pin"))["reason"] == "Fixed."

    converse(repo, conversation)


def test_each_tool_says_whether_it_only_reads_and_those_that_do_change_nothing(repo):
    know(repo, "pin", "lesson")
    repo.start()
    arguments = {"task_id": "1", "query": "note", "path": "backlog", "id": "pin", "ref": "pin", "key": "k"}

    async def conversation(call, client):
        tools = (await client.list_tools()).tools
        writers = {
            tool.name: tool.annotations.destructive_hint for tool in tools if not tool.annotations.read_only_hint
        }
        replacing = ["retire_knowledge", "store_fact", "update_fact", "forget_fact", "archive_fact"]
        assert writers == {"append_task_memory": False} | dict.fromkeys(replacing, True)
        assert {(tool.annotations.open_world_hint, tool.output_schema) for tool in tools} == {(False, None)}
        await call("store_fact", key="k", value=1)
        for tool in (tool for tool in tools if tool.name not in writers):
            await call(tool.name, **{name: arguments[name] for name in tool.input_schema.get("required", ())})
        assert repo.status() == []
        named = set(re.findall(r"\w+_\w+", client.instructions))
        assert named and named <= {tool.name for tool in tools} and len(client.instructions.splitlines()) < 8

    converse(repo, conversation)


def test_a_task_id_may_be_a_number_and_a_missing_memory_is_an_ordinary_error(repo):
    repo.task(2, "To Do")
    repo.start()

    async def conversation(call, client):
        assert (await call("append_task_memory", task_id=1, content="By number.")).startswith("task-1#")
        assert "By number." in await call("get_memory_context", task_id=1)
        result = await client.call_tool("read_task_memory", {"task_id": 1})
        assert [part.text.count("By number.") for part in result.content] == [1] and result.structured_content is None
        assert "task-2 has no memory" in await call("read_task_memory", task_id=2, fails=True)
        with pytest.raises(MCPError, match="task-2 has no memory") as raised:
            await client.read_resource("backlog://memory/task-2")
        assert raised.value.code == INVALID_PARAMS

    converse(repo, conversation)


@pytest.mark.parametrize(("command", "module"), [("mcp", "mcp"), ("metrics", "prometheus_client")])
def test_without_an_extra_the_command_says_how_to_get_it(bare, command, module):
    code = (
        f"import sys; sys.modules['{module}'] = None; from backlog_memory.cli import main; "
        f"sys.exit(main(['{command}']))"
    )
    assert f'pip install ".[{command}]"' in bare.run(sys.executable, "-c", code, status=1).said


def test_history_is_served_with_no_backlog_and_none_is_made(bare):
    shutil.rmtree(bare.backlog)
    change(bare, "Bound the queue\n\nConstraint: 64 channels", {"queue.py": code("queue", 5)})
    bare.write("queue.py", "unbounded = open_all(channels)\n")

    async def conversation(call, _):
        (item,) = json.loads(await call("review"))
        (note,) = json.loads(await call("notes", kind="constraint"))
        assert (item["relation"], item["note"]["ref"], note["author"]) == ("rewrites", note["ref"], "Test")
        assert json.loads(await call("view_note", ref=note["ref"]))["text"] == "64 channels"
        assert "backlog" in await call("append_task_memory", task_id=1, content="A note.", fails=True)
        assert "backlog" in await call("store_fact", key="k", value=1, fails=True)

    converse(bare, conversation)
    assert not bare.backlog.exists()


def test_no_call_leaves_a_git_process_behind(repo):
    change(repo, "Add\n\nDecision: totals are added one by one", {"a.py": code("a", 20)})
    repo.add("a.py", "more = 1\n")
    log, git = repo.root.parent / "readers", f'"{shutil.which("git")}" "$@"'
    spy = f'case "$*" in *"cat-file --batch") echo began >>"{log}"; {git}; echo ended >>"{log}" ;; *) {git} ;; esac'
    repo.script("../spy/git", f"#!/bin/sh\n{spy}\n")
    repo.env = repo.env | {"PATH": f"{repo.root.parent / 'spy'}{os.pathsep}{repo.env['PATH']}"}

    async def conversation(call, _):
        for _ in range(3):
            await call("review")
        assert log.read_text().split() == ["began", "ended"] * 3

    converse(repo, conversation)


def test_what_an_answer_lacks_is_told_in_a_second_block_each_time(bare):
    know(bare, "broken", "rule", "paths: [")
    change(bare, "Begin", {"a.py": code("a", 3)})
    change(bare, "Bound it\n\nLimit: 64 channels\nLimit: 8 queues", {"queue.py": code("queue", 5)})
    bare.task(1, "In Progress")
    bare.remove("queue.py")
    calls = [
        ("review", {"limit": 1}, ["1 more", "broken.md is skipped"]),
        ("why", {"path": "b.py"}, ["broken.md is skipped", "There is no b.py"]),
        ("notes", {"limit": 1}, ["broken.md is skipped", "", "These are the newest 1."]),
        ("get_file_notes", {"path": "a.py"}, ["broken.md is skipped"]),
        ("append_task_memory", {"task_id": 1, "content": "Soon.", "paths": ["b.py"]}, ["there is no b.py yet"]),
    ]

    async def conversation(_, client):
        for tool, arguments, said in calls:
            _, remarks = (await client.call_tool(tool, arguments)).content
            assert all(words in line for words, line in zip(said, remarks.text.splitlines(), strict=True))

    converse(bare, conversation)


def test_a_limit_is_above_zero_and_may_be_as_large_as_one_likes(bare):
    change(bare, "Bound it\n\nLimit: 64 channels", {"queue.py": code("queue", 5)})
    bare.remove("queue.py")
    tools = {"why": {"path": "queue.py"}, "search_task_memory": {"query": "channels"}, "notes": {}, "review": {}}

    async def conversation(call, _):
        for tool, arguments in tools.items():
            assert "above zero" in await call(tool, **arguments, limit=-1, fails=True)
            assert len(json.loads(await call(tool, **arguments, limit=10**30))) == 1

    converse(bare, conversation)


def test_an_error_and_a_warning_are_masked_too(bare):
    know(bare, token := fakes.token(), "rule", "paths: [")

    async def conversation(call, client):
        _, warning = (await client.call_tool("list_knowledge", {})).content
        error = await call("view_knowledge", id=token, fails=True)
        assert all("is skipped" in said and token not in said for said in (warning.text, error))

    converse(bare, conversation)
