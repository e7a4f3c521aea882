"""Starting each real host with an empty environment, a scratch home and a made-up key, and the names of its tools."""

import json
import sys

from tests.agents import scripted_model
from tests.agents.scripted_model import URL

KEY = "not-a-key"


class Driver:
    """A host trusts the project, and may edit files and run `backlog-memory`."""

    def __init__(self, repo):
        self.repo, self.home = repo, repo.root.parent / "home"
        self.path = repo.env["PATH"]
        self.put(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        (self.home / "tmp").mkdir(exist_ok=True)

    def put(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def converse(self, *steps, prompt="Carry on.", cwd="", options=(), **more):
        """The body of each request that the host made of the model."""
        command, variables = self.launch(prompt)
        env = {"PATH": self.path, "HOME": str(self.home), "TMPDIR": str(self.home / "tmp"), "LANG": "C.UTF-8"}
        script = {"api": self.api, "steps": steps, "command": [*command, *options], "env": env | variables | more}
        isolated = ("unshare", "--map-root-user", "--net", sys.executable, scripted_model.__file__)
        return json.loads(self.repo.run(*isolated, stdin=json.dumps(script), cwd=cwd).stdout)

    def change(self, path):
        return self.read(path), self.edit(path, "VALUE = 1", "VALUE = 2")

    def absolute(self, path):
        return str(self.repo.root / path)


class Claude(Driver):
    name, api = "claude", "anthropic"
    without_files = "ToolSearch", {"query": "notebook", "max_results": 1}

    def launch(self, prompt):
        self.put(".claude.json", {"projects": {str(self.repo.root): {"hasTrustDialogAccepted": True}}})
        grants = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(backlog-memory *)"]
        env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return ["claude", "-p", prompt, *grants], env

    def run(self, command):
        return "Bash", {"command": command}

    def read(self, path):
        return "Read", {"file_path": self.absolute(path)}

    def read_lines(self, path, first, last):
        return "Read", {"file_path": self.absolute(path), "offset": first, "limit": last - first + 1}

    def edit(self, path, old, new):
        return "Edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new}


class Codex(Driver):
    name, api = "codex", "openai"
    without_files = "list_agent_models", {}

    def launch(self, prompt):
        settings = (
            'model = "gpt-5.5"',
            'model_provider = "scripted"',
            f'model_providers.scripted = {{ name = "scripted", base_url = "{URL}/v1", env_key = "SCRIPTED_KEY" }}',
            f'projects."{self.repo.root}".trust_level = "trusted"',
            "sandbox_workspace_write.exclude_slash_tmp = true",  # or all of a scratch repository would be writable
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features.plugins = false",
        )
        self.put(".codex/config.toml", "\n".join(settings))
        # A user approves the project's hooks in /hooks, which `exec` does not have.
        flags = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
        return ["codex", "exec", *flags, prompt], {"SCRIPTED_KEY": KEY}

    def run(self, command):
        return "exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000}

    def read(self, path):
        return self.read_lines(path, 1, 80)

    def read_lines(self, path, first, last):
        return self.run(f"nl -ba {path} | sed -n '{first},{last}p'")

    def edit(self, path, old, new):
        return "apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"


class Gemini(Driver):
    name, api = "gemini", "gemini"
    without_files = "list_directory", {"dir_path": "."}
    compacts_at = 0.5  # of the model's window

    def launch(self, prompt):
        self.put(".gemini/trustedFolders.json", {str(self.repo.root): "TRUST_FOLDER"})
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"compressionThreshold": self.compacts_at},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"allowed": ["run_shell_command(backlog-memory)"]},
        }
        self.put(".gemini/settings.json", settings)
        env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_CLI_NO_RELAUNCH": "true"}
        return ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", prompt], env

    def run(self, command):
        return "run_shell_command", {"command": command}

    def read(self, path):
        return "read_file", {"file_path": self.absolute(path)}

    def read_lines(self, path, first, last):
        return "read_file", {"file_path": self.absolute(path), "start_line": first, "end_line": last}

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Raise the value."}
        return "replace", {"file_path": self.absolute(path), **change}


class Copilot(Driver):
    name, api = "copilot", "anthropic"
    without_files = "list_bash", {}

    def launch(self, prompt):
        self.put(".copilot/config.json", {"trustedFolders": [str(self.repo.root)]})
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_BASE_URL": URL,
            "COPILOT_PROVIDER_MODEL_ID": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
        }
        grants = ["--allow-tool", "write", "--allow-tool", "shell(backlog-memory:*)"]
        return ["copilot", "--no-auto-update", *grants, "-p", prompt], env

    def run(self, command):
        return "bash", {"command": command, "description": "Run a command"}

    def read(self, path):
        return "view", {"path": self.absolute(path)}

    def read_lines(self, path, first, last):
        return "view", {"path": self.absolute(path), "view_range": [first, last]}

    def edit(self, path, old, new):
        return "edit", {"path": self.absolute(path), "old_str": old, "new_str": new}


DRIVERS = {driver.name: driver for driver in (Claude, Codex, Gemini, Copilot)}
