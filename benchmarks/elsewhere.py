"""Seeing work elsewhere, in units of one Python start-up, as stale branches pile up."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Timer, print_table
from tests.scratch import CONFIG, Scratch, memory_text

COMMITS, FILES, WORKTREES, ROUNDS = 10_000, 1000, 4, 9
STALE_BRANCHES = (50, 500)
SHARED, QUIET = "src/shared.py", "src/quiet.py"
DECISION = "becomes async"
# The arguments, and what the answer must hold. It must be empty where that is None.
COMMANDS = {
    "context --path, silent": (("context", "--path", QUIET), None),
    "context --path, an overlap": (("context", "--path", SHARED), DECISION),
    "elsewhere": (("elsewhere",), DECISION),
    "context": (("context", "1"), DECISION),
}


def _commit(branch: str, number: int, message: str, files: dict[str, str], parent: str = "") -> str:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    lines = [f"commit refs/heads/{branch}\n"]
    if branch == "main":
        lines.append(f"mark :{number}\n")
    lines += [f"committer Test <test@example.com> {1_600_000_000 + number * 600} +0000\n", data(message)]
    if parent:
        lines.append(f"from {parent}\n")
    lines += [f"M 100644 inline {path}\n{data(text)}" for path, text in files.items()]
    return "".join(lines) + "\n"


def _work_on(number: int, path: str, decision: str) -> dict[str, str]:
    head = (
        f"id: task-{number}\ntitle: Job {number}\nstatus: In Progress\ncreated_date: '2025-01-01 10:{number % 60:02}'"
    )
    notes = f"## Key Decisions\n\n- 2025-01-02 10:00 - `{path}` {decision}.\n"
    return {
        f"backlog/tasks/task-{number} - Job.md": f"---\n{head}\n---\n",
        f"backlog/memory/task-{number}.md": memory_text(number, notes),
        path: f"job = {number}\n",
    }


def _history(branches: int) -> Iterator[str]:
    """The branches fork evenly through the history. Every other one is squashed, and the rest are abandoned."""
    rng, gap = random.Random(1), COMMITS // branches
    yield _commit(
        "main",
        1,
        "Begin",
        {"backlog/config.yml": CONFIG, QUIET: "", SHARED: ""} | _work_on(1, "app.py", "starts it all"),
    )
    for number in range(2, COMMITS + 1):
        first, second = (f"src/p{pick % 30}/m{pick}.py" for pick in rng.sample(range(FILES), 2))
        files = dict.fromkeys((first, second), f"step = {number}\n")
        if number % gap == 0:
            work = _work_on(number, first, "keeps its order")
            yield _commit(f"stale-{number}", number, "Try", work, f":{number - 1}")
            if number // gap % 2:
                task, memory, _ = work
                files = {task: work[task].replace("In Progress", "Done"), first: work[first]}
                files[memory.replace("memory/", "memory/archive/")] = work[memory]
        yield _commit("main", number, f"Step {number}", files)
    for side in range(WORKTREES):
        work = _work_on(COMMITS + 1 + side, f"src/side{side}.py" if side else SHARED, DECISION)
        yield _commit(f"side-{side}", COMMITS + 1, "Begin", work, f":{COMMITS}")


def _repository(folder: Path, branches: int) -> Scratch:
    repo = Scratch.create(folder / "repo")
    repo.git("config", "gc.auto", "0")
    repo.git("fast-import", "--quiet", stdin="".join(_history(branches)))
    repo.git("reset", "-q", "--hard")
    for side in range(WORKTREES):
        repo.git("worktree", "add", "-q", f"../side-{side}", f"side-{side}")
    return repo


def _start_ups(repo: Scratch, branches: int) -> dict[str, float]:
    timer, first_look = Timer(), "the first `elsewhere`"
    timer.time(first_look, repo.cli, "elsewhere")
    assert len(repo.json("elsewhere")) == branches // 2 + WORKTREES
    repo.cli("why", SHARED)
    for turn in range(ROUNDS):
        repo.write("app.py", f"print({turn})\n")
        repo.git("commit", "-qm", "Go on", "app.py")
        repo.write(SHARED, f"ours = {turn}\n")
        timer.time("python", repo.run, sys.executable, "-c", "pass")
        for name, (arguments, expected) in COMMANDS.items():
            timer.time(name, _ask, repo, arguments, expected)
    print(f"One start-up: {timer.median('python') * 1000:.0f} ms")
    return {name: timer.median(name) / timer.median("python") for name in (*COMMANDS, first_look)}


def _ask(repo: Scratch, arguments: tuple[str, ...], expected: str | None) -> None:
    answer = repo.cli(*arguments).stdout
    assert expected in answer if expected else not answer, (arguments, answer)


def run(folder: Path) -> None:
    columns = [_start_ups(_repository(folder / str(count), count), count) for count in STALE_BRANCHES]
    rows = ([name, *(f"{column[name]:.1f}" for column in columns)] for name in columns[0])
    print_table(["Start-ups", *(f"{count} stale branches" for count in STALE_BRANCHES)], rows)
