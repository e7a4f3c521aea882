"""Steps that build a history."""

import os
import shutil

from backlog_memory.backlog.project import Project
from backlog_memory.base.clock import Deadline
from backlog_memory.history import index
from backlog_memory.recall.about import NoteFinder, Target
from backlog_memory.reports import for_file


def lines(word, count):
    return "".join(f"{word} number {number}\n" for number in range(count))


def done(repo, number, notes="", **options):
    """A finished task, in a commit of its own."""
    repo.task(number, "Done", body=f"A job.\n\n## Implementation Notes\n\n{notes}", **options)
    repo.commit(message="Keep the books")


def change(repo, message, files):
    """Adds to each file, and returns the commit's short hash."""
    for path, text in files.items():
        repo.write(path, (repo.read(path) if repo.exists(path) else "") + text)
    repo.commit(message=message)
    return repo.git("rev-parse", "HEAD").stdout[:7]


def origins(repo, *arguments, **options):
    return [story["task_id"] for story in repo.json("why", *arguments, **options)]


def reasons(repo, *arguments):
    return [note["text"] for story in repo.json("why", *arguments) for note in story["notes"]]


def notes_for(repo, path):
    return [note["text"] for note in repo.json("context", "--path", path)["notes"]]


def file_notes(repo, paths, given=(), deadline=None):
    """What somebody who asks gets for some files, or with a deadline what a hook does."""

    def question(opened):
        found = for_file.notes_for(NoteFinder(opened, is_asked=not deadline), [*map(Target, paths)])
        return for_file.render(opened, paths, found, given)

    return index.query(Project(repo.backlog), question, deadline)


def in_a_hook():
    return Deadline(1)


def add_commits(repo, count):
    """Lengthens the history with commits that change nothing."""
    tip = repo.git("rev-parse", "HEAD").stdout.strip()
    commit = "commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata 4\nstep\n"
    repo.git("fast-import", "--quiet", stdin=f"{commit}from {tip}\n" + commit * (count - 1))


def spy_on_log(repo, extra=""):
    """Puts a git on PATH that notes how many commits each `log` printed. Returns a function for their sum."""
    folder, real = repo.root.parent / "spy", shutil.which("git")
    script = (
        f'#!/bin/sh\ncase " $* " in *" log "*) ;; *) exec "{real}" "$@" ;; esac\n{extra}\n'
        f'out=$(mktemp "{folder}/log.XXXXXX") && "{real}" "$@" >"$out" && cat "$out"\n'
    )
    repo.script("../spy/git", script)
    repo.env = repo.env | {"PATH": f"{folder}{os.pathsep}{repo.env['PATH']}"}
    return lambda: sum(log.read_bytes().count(b"\nstep") for log in folder.glob("log.*"))


def code(name, count):
    """Lines of code, each unlike any other."""
    return "".join(f"{name}_total_{number} = add_{name}(basket, {number})\n" for number in range(1, count + 1))


def rewrite(repo, message, files):
    """Replaces each file, and returns the commit's short hash."""
    for path, text in files.items():
        repo.write(path, text)
    return change(repo, message, {})


def placed(repo, target):
    """The lines of each note about a file or a range, by its text."""
    return {note["text"]: note["lines"] for note in repo.json("context", "--path", target)["notes"]}


def revert(repo, commit="HEAD", why="", *options):
    repo.git("revert", "--no-edit", *options, commit)
    if why:
        repo.git("commit", "-q", "--amend", "-m", repo.git("log", "-1", "--format=%B").stdout + why)
    return repo.git("rev-parse", "HEAD").stdout[:7]


def make_subtree(repo):
    """Begins another history, and merges main into its folder `lib/`."""
    repo.git("switch", "-q", "--orphan", "outer")
    change(repo, "Outer", {"outer.py": "pass\n"})
    repo.git("merge", "-q", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "main")
    repo.git("read-tree", "--prefix=lib/", "-u", "main")
    repo.commit(message="Bring it in")


def ask(repo, question, deadline=None, **options):
    """Puts a question to the index, in this process."""
    return index.query(Project(repo.backlog), question, deadline, **options)


def merge(repo, branch, message="Merge", *options, into="main"):
    repo.git("switch", "-q", into)
    repo.git("merge", "-q", "--no-ff", "-m", message, *options, branch)


def items_of(report):
    """Each item of a review, as its relation, its place and the opening of its note."""
    return [(one.relation, one.place, one.note.text.partition(" — ")[0]) for one in report.items]
