"""A stand-in for a host: it runs the hooks in the host's settings, with the payloads that the real one sent.

Cursor's payloads follow its documentation. The others were recorded by `real_hosts.py`.
"""

import json
import os
import shutil
from pathlib import Path

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.install import jsonc
from backlog_memory.install.check_agents import launch
from tests.agents.story import LIMIT, set_up

PAYLOADS = Path(__file__).parent / "payloads"
NESTED = ("hookSpecificOutput", "additionalContext")
CONTEXT_KEYS = {
    "claude": NESTED,
    "codex": NESTED,
    "gemini": NESTED,
    "cursor": ("additional_context",),
    "copilot": ("additionalContext",),
}


def recorded(host):
    return json.loads((PAYLOADS / f"{host}.json").read_text())


class Agent:
    """Each method returns the text that would reach the model, once it has checked the shape of the reply."""

    def __init__(self, repo, host, **env):
        self.repo, self.host, self.env = repo, host, env
        self.fields = {}  # sent with every payload
        self.powershell = None  # the program, to start the hooks as on Windows
        self.transcript = repo.root.parent / "transcript.jsonl"

    def command(self, event):
        host = HOSTS[self.host]
        entries = jsonc.load(self.repo.read(host.settings))["hooks"][host.events[event]]
        key = host.windows_key if self.powershell and host.windows_key else "command"
        commands = (handler.get(key, "") for entry in entries for handler in entry.get("hooks", [entry]))
        (ours,) = (command for command in commands if "backlog-memory" in command)
        return ours

    def call(self, event, payload, started_by=None):
        arguments, stdin = launch(HOSTS[started_by or self.host], self.command(event), payload, self.powershell)
        return self.repo.run(*arguments, stdin=stdin, **self.env)

    def payload(self, name, replacements=None, **fields):
        places = {"ROOT": str(self.repo.root), "HOME": str(self.repo.root.parent)}
        text = json.dumps(recorded(self.host)[name])
        for old, new in (places | (replacements or {})).items():
            text = text.replace(old, json.dumps(new)[1:-1])
        return json.dumps(json.loads(text) | self.fields | fields)

    def context(self, event, payload):
        reply = json.loads(self.call(event, payload).stdout)
        if not reply:
            return ""
        for key in CONTEXT_KEYS[self.host]:
            assert reply.pop("hookEventName", None) in (None, HOSTS[self.host].events[event]) and set(reply) == {key}
            reply = reply[key]
        return reply

    def start(self, **fields):
        return self.context("start", self.payload("start", **fields))

    def prompt(self, text):
        return self.context("prompt", self.payload("prompt", prompt=text))

    def read(self, path, **fields):
        return self.context("file", self.payload("read", {LIMIT: path}, **fields))

    def edit(self, path):
        self.repo.write(path, "VALUE = 2\n")
        return self.context("file", self.payload("edit", {LIMIT: path}))

    def shell(self, command, **fields):
        output = self.repo.run("sh", "-c", command).stdout
        return self.context(
            "file", self.payload("shell", {"backlog-memory list": command}, tool_response=output, **fields)
        )

    def compact(self):
        if "compact" in HOSTS[self.host].events:
            return self.context("compact", self.payload("start", trigger="manual"))
        return self.start(source="compact")

    def stop(self, **fields):
        reply = json.loads(self.call("stop", self.payload("stop", **fields)).stdout)
        if self.host == "cursor" or not reply:
            return reply.get("followup_message", "")
        assert set(reply) == {"decision", "reason"} and reply["decision"] == "block"
        return reply["reason"]


def started(repo, host, *others):
    """An agent whose session has begun, in a project that is set up for it and for the other hosts."""
    set_up(repo, host, *others)
    agent = Agent(repo, host)
    agent.start()
    return agent


def path_without_us(repo):
    folders = repo.env["PATH"].split(os.pathsep)
    return os.pathsep.join(folder for folder in folders if not shutil.which("backlog-memory", path=folder))
