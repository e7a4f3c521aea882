"""The same random work on two branches, joined with our driver, as a hosting site would, and with `merge=union`."""

import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from backlog_memory import TaskMemoryStore, parse_memory_markdown
from benchmarks.harness import print_table
from tests.scratch import ACTIVE, Scratch

JOINS = 100
DRIVERS = {"Our driver": None, "A hosting site": "text", "`merge=union`": "union"}
SECTIONS = ("Key Decisions", "Open Questions", "Resources", "Notes")
COMMANDS = (("merge", "--no-edit"), ("rebase",), ("cherry-pick",))

STOPPED = "Joins that stopped for a person"
STOPPED_APART = "Of those, joins in which the branches neither changed one section nor both created the memory"
LOST = "Notes lost"
REVIVED = "Deleted notes brought back"
DOUBLED = "Files with a doubled stamp, heading or note"
MISPLACED = "Files in the wrong folder, or notes in the wrong section"


class OtherBranch(NamedTuple):
    notes: dict[str, str]  # the section of each
    deletes: bool
    finishes: bool


class Scenario(NamedTuple):
    shared: dict[str, str]  # empty where each branch creates the memory for itself
    sides: list[OtherBranch]
    command: tuple[str, ...]

    @property
    def deleted(self) -> str | None:
        return next(iter(self.shared)) if any(side.deletes for side in self.sides) else None


def _overlap(scenario: Scenario) -> bool:
    changed = [
        {*side.notes.values(), *([scenario.shared[scenario.deleted]] if side.deletes else [])}
        for side in scenario.sides
    ]
    return not scenario.shared or bool(changed[0] & changed[1])


def draw(rng: random.Random) -> Scenario:
    def notes(author: str, count: int) -> dict[str, str]:
        return {f"Remark {at} by {author} on the queue.": rng.choice(SECTIONS) for at in range(count)}

    shared = notes("both", 2) if rng.random() >= 0.2 else {}
    deleter, finisher = (rng.randrange(3), rng.randrange(4)) if shared else (None, None)
    sides = [OtherBranch(notes(f"side {at}", rng.randint(1, 2)), at == deleter, at == finisher) for at in range(2)]
    return Scenario(shared, sides, rng.choice(COMMANDS))


def _note(repo: Scratch, notes: dict[str, str]) -> None:
    repo.task(1, "In Progress")
    for text, section in notes.items():
        TaskMemoryStore(repo.backlog).append("1", text, section)


def _prepare(repo: Scratch, scenario: Scenario) -> None:
    repo.git("checkout", "-qfB", "main", "start")
    for branch in ("side-0", "side-1", "joined"):  # a branch that has the memory keeps the others from stamping it
        repo.git("update-ref", "-d", f"refs/heads/{branch}")
    if scenario.shared:
        _note(repo, scenario.shared)
        # An old stamp, so that each branch that rewrites it changes it.
        repo.write(ACTIVE, re.sub(r"(Last Updated\*\*: )\d{4}", r"\g<1>2020", repo.read(ACTIVE)))
    repo.commit()
    for at, side in enumerate(scenario.sides):
        repo.git("checkout", "-qB", f"side-{at}", "main")
        _note(repo, side.notes)
        if side.deletes:
            repo.write(ACTIVE, re.sub(f"(?m)^.*{scenario.deleted}\n", "", repo.read(ACTIVE)))
        if side.finishes:
            repo.task(1, "Done")
        repo.commit()


def _faults(repo: Scratch, scenario: Scenario) -> Counter[str]:
    files = repo.memories()
    text = "".join(repo.committed(f"backlog/memory/{name}") for name in files)
    written = scenario.shared | scenario.sides[0].notes | scenario.sides[1].notes
    sections = [
        (section["name"], " ".join(entry["text"] for entry in section["entries"]))
        for section in parse_memory_markdown(text)["sections"]
    ]
    strays = [note for note, home in written.items() for name, body in sections if note in body and name != home]
    once_each = ["**Last Updated**", *(f"## {name}\n" for name in SECTIONS), *written]
    finished = any(side.finishes for side in scenario.sides)
    return Counter(
        {
            LOST: sum(note not in text for note in written if note != scenario.deleted),
            REVIVED: int(scenario.deleted is not None and scenario.deleted in text),
            DOUBLED: int(any(text.count(part) > 1 for part in once_each)),
            MISPLACED: len(strays) + int(files != ["archive/task-1.md" if finished else "task-1.md"]),
        }
    )


def _join(repo: Scratch, scenario: Scenario, driver: str | None) -> Counter[str]:
    attributes = repo.read(".git/info/attributes")
    if driver:
        repo.add(".git/info/attributes", f"*.md merge={driver}\n")
    repo.git("checkout", "-qfB", "joined", "side-0")
    stopped = repo.git(*scenario.command, "side-1", status=None).returncode
    if stopped:
        repo.git(scenario.command[0], "--abort")
    repo.write(".git/info/attributes", attributes)
    return Counter({STOPPED: 1, STOPPED_APART: int(not _overlap(scenario))}) if stopped else _faults(repo, scenario)


def run(folder: Path) -> None:
    repo = Scratch.create(folder / "repo")
    repo.task(1, "To Do")
    repo.cli("init", "--hooks", "plain")
    repo.commit()
    repo.git("tag", "start")
    totals = {name: Counter[str]() for name in DRIVERS}
    for seed in range(JOINS):
        scenario = draw(random.Random(seed))
        _prepare(repo, scenario)
        for name, driver in DRIVERS.items():
            totals[name].update(_join(repo, scenario, driver))
    rows = (
        [fault, *(total[fault] for total in totals.values())]
        for fault in (STOPPED, STOPPED_APART, LOST, REVIVED, DOUBLED, MISPLACED)
    )
    print_table([f"In {JOINS} joins", *DRIVERS], rows)
