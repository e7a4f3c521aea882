"""After any sequence of task changes, appends, commits, stashes and merges, the commands agree and no note is lost."""

import random
import re

import pytest

from backlog_memory import ContextInjector, LifecycleManager, TaskMemoryStore
from backlog_memory.backlog.project import Project
from backlog_memory.commands import lifecycle, reading

NUMBERS = (1, 2, 3)
LISTED_AS = {"To Do": "active", "In Progress": "active", "Done": "archived"}


class Team:
    """Drives a repository, and keeps its own account of which notes each branch and its stash hold."""

    def __init__(self, repo, seed):
        self.repo, self.rng = repo, random.Random(seed)
        self.paths = {number: repo.task(number, "To Do") for number in NUMBERS}
        repo.commit()
        repo.git("branch", "side")
        self.branch, self.other = "main", "side"
        self.committed = {"main": set(), "side": set()}
        self.uncommitted, self.stashed, self.written = set(), {}, 0

    def step(self):
        steps = [self.append] * 4 + [self.change_status] * 3 + [self.commit, self.stash, self.switch, self.merge] * 2
        chosen = self.rng.choice([*steps, self.retitle, self.sync])
        print(self.branch, chosen.__name__)  # shown if the test fails
        chosen()

    def append(self):
        self.written += 1
        number, note = self.rng.choice(NUMBERS), f"Note {self.written}."
        section = self.rng.choice(["Notes", "Key Decisions"])
        TaskMemoryStore(self.repo.backlog).append(str(number), note, section)
        self.uncommitted.add((number, note))

    def _set(self, key, value):
        path = self.paths[self.rng.choice(NUMBERS)]
        self.repo.write(path, re.sub(f"(?m)^{key}: .*", f"{key}: {value}", self.repo.read(path)))

    def change_status(self):
        self._set("status", self.rng.choice(list(LISTED_AS)))

    def retitle(self):
        self._set("title", f"Title {self.rng.randrange(1000)}")

    def sync(self):
        LifecycleManager(self.repo.backlog).sync()

    def commit(self):
        self.repo.commit(*self.rng.choice([[], [], ["--no-verify"]]))
        self.committed[self.branch] |= self.uncommitted
        self.uncommitted = set()

    def stash(self):
        if self.branch in self.stashed:
            self.commit()
            stash, self.uncommitted = self.stashed.pop(self.branch)
            self._join("stash", "apply", stash)
        elif self.repo.status():
            self.repo.git("add", "-A")
            self.repo.git("stash")
            self.stashed[self.branch] = self.repo.git("rev-parse", "stash").stdout.strip(), self.uncommitted
            self.uncommitted = set()

    def switch(self):
        self.commit()
        self.branch, self.other = self.other, self.branch
        self.repo.git("switch", "-q", self.branch)

    def merge(self):
        self.commit()
        self._join("merge", "--no-commit", self.other)
        self.uncommitted = set(self.committed[self.other])
        self.commit()

    def _join(self, *command):
        """A person settles the task files. `resolve` has to settle every memory."""
        if self.repo.git(*command, status=None).returncode:
            self.repo.git("checkout", "-q", "HEAD", "--", "backlog/tasks")
            self.repo.cli("resolve")

    def notes_of(self, number):
        return sorted(note for owner, note in self.committed[self.branch] | self.uncommitted if owner == number)

    def status_of(self, number):
        return re.search("status: (.*)", self.repo.read(self.paths[number]))[1]


def notes_in(text):
    return sorted(re.findall(r"Note \d+\.", text))


def assert_the_commands_agree(team):
    project = Project(team.repo.backlog)
    listed = [(row["task_id"], row["state"]) for row in reading.listing(project)]
    exported = {viewed.task_id: viewed.text for viewed in reading.export(project, None)}
    to_create = {row["task_id"] for row in lifecycle.sync(project, dry_run=True) if row["action"] == "create"}
    assert [task_id for task_id, _ in listed] == list(exported)
    for number in NUMBERS:
        task_id, status, expected = f"task-{number}", team.status_of(number), team.notes_of(number)
        assert (task_id in to_create) == (status == "In Progress" and task_id not in exported)
        if expected or task_id in exported:
            given = ContextInjector(team.repo.backlog).compile(task_id)["taskMemory"]
            assert (task_id, LISTED_AS[status]) in listed
            assert notes_in(reading.view(project, task_id).text) == notes_in(exported[task_id]) == expected
            assert notes_in(" ".join(entry["text"] for entry in given)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_commands_agree_and_every_note_is_there_once(repo, seed):
    team = Team(repo, seed)
    for _ in range(40):
        team.step()
        assert_the_commands_agree(team)
