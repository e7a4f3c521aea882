"""Other worktrees and branches for a scratch repository."""

from backlog_memory.backlog.project import Project
from backlog_memory.commands.notes import elsewhere
from tests.scratch import Scratch, memory_text

DB = "src/db.py"
DECISION = "connect() in `src/db.py` becomes async."
LINES = "".join(f"line {number}\n" for number in range(1, 21))


def plan(repo):
    """Three waiting tasks and two source files, on main."""
    for number in (1, 2, 3):
        repo.task(number, "To Do")
    repo.write(DB, LINES)
    repo.write("src/ui.py", LINES)
    repo.commit(message="Plan")
    return repo


def worktree(repo, branch, *options):
    folder = repo.root.parent / f"tree of {branch or 'nothing'}"
    repo.git("worktree", "add", "-q", *options, str(folder), *(["-b", branch] if branch else ["--detach"]))
    return Scratch(folder, repo.env)


def decide(side, *decisions, number=1):
    bullets = "".join(f"- 2025-01-02 10:0{at} - {text}\n" for at, text in enumerate(decisions))
    side.write(f"backlog/memory/task-{number}.md", memory_text(number, f"## Key Decisions\n\n{bullets}\n## Notes\n"))


def work(side, number=1, path=DB, decision=DECISION):
    side.task(number, "In Progress")
    side.replace(path, f"line {number}\n", f"changed for job {number}\n")
    decide(side, decision, number=number)


def branch(repo, name, **what):
    """With one commit of work. We stay on main."""
    repo.git("switch", "-qc", name)
    work(repo, **what)
    repo.commit(message="Work")
    repo.git("switch", "-q", "main")


def squash(repo, name):
    repo.git("merge", "-q", "--squash", name)
    repo.commit(message="Something else entirely")


def rows(repo, *paths, **options):
    return elsewhere(Project(repo.backlog), [str(repo.root / path) for path in paths], **options)


def listed(repo, *paths, **options):
    return [(row["task_id"], row["branch"]) for row in rows(repo, *paths, **options)]


def said(repo, **options):
    return [note["text"] for row in rows(repo, **options) for note in row["notes"]]
