"""A sealed repository, driven through real git and the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
CONFIG = 'project_name: "demo"\nstatuses: ["To Do", "In Progress", "Done"]\n'
SIGNS_OF_A_CRASH = ("Traceback", "internal error", "makes up for it")
ACTIVE, ARCHIVED = "backlog/memory/task-1.md", "backlog/memory/archive/task-1.md"
CLASH = "<<<<<<< a\n- x\n=======\n- y\n>>>>>>> b\n"


def sealed_environment(home):
    """Nothing of the user's git set-up gets in. Package indexes stay reachable, for pre-commit to build with."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "PRE_COMMIT", "SKIP", "BACKLOG"))
    }
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
    }
    return (
        kept
        | identity
        | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            "PRE_COMMIT_HOME": str(home / "pre-commit"),
            "PREK_HOME": str(home / "prek"),
            "PATH": os.pathsep.join([str(BIN), str(BIN.parent / "node/node_modules/.bin"), os.environ["PATH"]]),
        }
    )


def memory_text(number=1, body="## Notes\n", title=None, updated="2025-01-02T00:00:00Z"):
    return (
        f"# Task Memory: task-{number}\n\n**Task**: {title or f'Job {number}'}\n**Task Created**: 2025-01-01 "
        f"10:{number % 60:02}\n"
        f"**Created**: 2025-01-02T00:00:00Z\n**Last Updated**: {updated}\n\n{body}"
    )


class Scratch:
    signs_of_a_crash = SIGNS_OF_A_CRASH

    def __init__(self, root, env=None):
        self.root = Path(root)
        self.env = env or sealed_environment(self.root.parent)
        self.backlog = self.root / "backlog"

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q", "-b", "main")
        repo.write("backlog/config.yml", CONFIG)
        return repo

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), str(self.root.parent / name))
        return Scratch(self.root.parent / name, self.env)

    def run(self, *command, status=0, stdin="", cwd="", **env):
        """`said` on the result is both streams. A status of None accepts any."""
        done = subprocess.run(
            command,
            cwd=self.root / cwd,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=280,
        )
        done.said = done.stdout + done.stderr
        assert status in (None, done.returncode), f"{command} exited {done.returncode}:\n{done.said}"
        assert not any(sign in done.said for sign in self.signs_of_a_crash), done.said
        return done

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def cli(self, *arguments, **options):
        return self.run(str(BIN / "backlog-memory"), *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--format", "json", **options).stdout)

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    def script(self, path, content):
        self.write(path, content)
        (self.root / path).chmod(0o755)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def add(self, path, text):
        self.write(path, self.read(path) + text)

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def exists(self, path):
        return (self.root / path).exists()

    def settings(self, text):
        self.write("backlog/memory/config.yml", text)

    def task(
        self,
        number,
        status,
        title=None,
        *,
        folder="tasks",
        prefix="task",
        created=None,
        body="",
        extra="",
        base="backlog",
    ):
        title, created = title or f"Job {number}", created or f"2025-01-01 10:{int(number) % 60:02}"
        path = f"{base}/{folder}/{prefix}-{number} - {''.join(c if c.isalnum() else '-' for c in title)}.md"
        head = f"id: {prefix.upper()}-{number}\ntitle: {title}\nstatus: {status}\ncreated_date: '{created}'\n{extra}"
        self.write(path, f"---\n{head}---\n\n## Description\n\n{body or title}\n")
        return path

    def remove(self, path):
        (self.root / path).unlink()

    def commit(self, *flags, message="step", **options):
        self.git("add", "-A")
        return self.git("commit", "-q", "--allow-empty", "-m", message, *flags, **options)

    def committed(self, path, revision="HEAD"):
        return self.git("show", f"{revision}:{path}").stdout

    def memories(self, base="backlog"):
        """The task memories in HEAD, from the memory folder."""
        names = self.git("ls-tree", "-r", "--name-only", "HEAD", f"{base}/memory").stdout.splitlines()
        return [name.partition("memory/")[2] for name in names if name.endswith(".md") and "knowledge/" not in name]

    def status(self):
        return self.git("status", "--porcelain", "-uall").stdout.splitlines()

    def start(self, number=1, note="First note.", **options):
        path = self.task(number, "In Progress", **options)
        self.cli("append", str(number), note)
        self.commit()
        return path
