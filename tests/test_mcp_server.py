"""The MCP server, through the SDK's client."""

import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests import fakes
from tests.samples import know
from tests.scratch import ACTIVE, BIN, Scratch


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


@pytest.mark.parametrize(("command", "module"), [("mcp", "mcp"), ("metrics", "prometheus_client")])
def test_without_an_extra_the_command_says_how_to_get_it(bare, command, module):
    code = (
        f"import sys; sys.modules['{module}'] = None; from backlog_memory.cli import main; "
        f"sys.exit(main(['{command}']))"
    )
    assert f'pip install ".[{command}]"' in bare.run(sys.executable, "-c", code, status=1).said
