"""The index is only a cache: it answers as a new one would, and reads each commit once for the clone."""

import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.base.clock import TooSlowError
from backlog_memory.commands import handover, search, why
from backlog_memory.commands.context import file_context
from backlog_memory.history import index
from backlog_memory.reports import Request
from tests.scratch import Scratch
from tests.steps import add_commits, ask, change, file_notes, in_a_hook, notes_for, origins, spy_on_log

FILES = ("a.py", "b.py", "lib/c.py")
SETTINGS = ("", "statuses:\n  finished: [Shipped]\n", "cues:\n  decision: [weil]\n")


def at_once(repo, path="a.py"):
    return [note["text"] for note in file_notes(repo, [path], deadline=in_a_hook()).notes]


def answers(repo):
    project = Project(repo.backlog)
    return [
        [(why.why(project, str(repo.root / path)), file_context(project, [path])[0]) for path in FILES],
        search.search(project, "pears", "all"),
        handover.as_markdown(project, Request()),
    ]


class Walk:
    """Random steps in a repository and its worktrees."""

    def __init__(self, repo, seed):
        self.draw, self.repo, self.worktrees, self.number = random.Random(seed), repo, [repo], 0
        repo.commit()

    def step(self):
        self.number += 1
        steps = [self.code] * 4 + [self.task] * 2 + [self.switch, self.merge, self.reset, self.amend, self.rename]
        self.draw.choice([*steps, self.supersede, self.worktree, self.settings, self.prefix])()

    def code(self):
        subject = self.draw.choice(["Step", "task-1: step", "task-2: step", "job-1: step"])
        path = self.draw.choice(FILES)
        change(self.repo, f"{subject}\n\nLimit: {self.number} pears", {path: f"line {self.number}\n"})

    def task(self):
        notes = f"Pears.\n\n## Implementation Notes\n\nGenau {self.number} Eimer, weil Spitzen erlaubt sind."
        self.repo.task(self.draw.randint(1, 2), self.draw.choice(["In Progress", "Done", "Shipped"]), body=notes)
        change(self.repo, "Go on", {self.draw.choice(FILES): f"line {self.number}\n"})

    def switch(self):
        self.repo.git("switch", "-qc", f"side-{self.number}", self.commit())

    def merge(self):
        message = self.draw.choice(["Merge", "Merge branch 'task-2'"])
        if self.repo.git("merge", "--no-ff", "-Xours", "-m", message, self.commit(), status=None).returncode:
            self.repo.git("reset", "-q", "--hard")

    def reset(self):
        self.repo.git("reset", "-q", "--hard", self.commit())

    def amend(self):
        self.repo.commit("--amend", message=f"Again\n\nDecision: {self.number} pears")

    def rename(self):
        self.repo.git("mv", *self.draw.sample(FILES[:2], 2), status=None)
        self.repo.commit()

    def supersede(self):
        self.repo.commit(message=f"Lift it\n\nSupersedes: {self.commit()}")

    def worktree(self):
        if len(self.worktrees) < 2:
            self.repo.git("worktree", "add", "-q", "--detach", "../second", self.commit())
            self.worktrees.append(Scratch(self.repo.root.parent / "second"))
        self.repo = self.worktrees[self.repo is self.worktrees[0]]

    def settings(self):
        self.repo.settings(self.draw.choice(SETTINGS))
        self.repo.commit()

    def prefix(self):
        self.repo.write("backlog/config.yml", f"project_name: demo\ntask_prefix: {self.draw.choice(['task', 'job'])}\n")
        self.repo.commit()

    def commit(self):
        """By its place, since hashes differ from run to run."""
        return self.draw.choice(self.repo.git("rev-list", "--all", "--topo-order", "-8").stdout.split())


@pytest.mark.parametrize("seed", range(4))
def test_a_warm_index_answers_as_a_fresh_one(bare, seed):
    walk, state, aside = Walk(bare, seed), bare.root / ".git", bare.root.parent / "warm"
    for _ in range(30):
        walk.step()
        warm = answers(walk.repo)
        caches = [path for path in state.rglob("backlog-memory") if path.is_dir()]
        for at, path in enumerate(caches):
            shutil.move(path, f"{aside}{at}")
        assert warm == answers(walk.repo)
        for at, path in enumerate(caches):
            shutil.rmtree(path, ignore_errors=True)
            shutil.move(f"{aside}{at}", path)


def test_the_last_commit_that_was_read_may_have_been_pruned(bare):
    first = change(bare, "First", {"a.py": "1\n"})
    assert origins(bare, "a.py") == [first]
    dropped = change(bare, "Dropped", {"a.py": "2\n"})
    assert dropped in origins(bare, "a.py")
    bare.git("reset", "-q", "--hard", first)
    second = change(bare, "Second", {"a.py": "3\n"})
    bare.git("reflog", "expire", "--expire=now", "--all")
    bare.git("gc", "-q", "--prune=now")
    assert set(origins(bare, "a.py")) == {first, second}


@pytest.mark.parametrize(
    "move",
    [
        ("commit", "--allow-empty", "-m", "More"),
        ("reset", "HEAD~"),
        ("switch", "-d", "HEAD~9"),
        ("worktree", "add", "-d", "../second"),
    ],
)
def test_old_commits_are_not_read_again(bare, move):
    first = change(bare, "First", {"a.py": "1\n"})
    add_commits(bare, 20)
    read = spy_on_log(bare)
    assert (origins(bare, "a.py"), read()) == ([first], 20)
    bare.git(*move)
    bare.settings("statuses:\n  finished: [Shipped]\n")
    assert (origins(bare, "a.py", cwd="../second" if "worktree" in move else ""), read()) == ([first], 20)


def test_a_build_that_is_killed_keeps_its_progress(bare):
    first = change(bare, "First", {"a.py": "1\n"})
    add_commits(bare, 3500)
    # Two calls run at once, so each takes its number by making a folder.
    takes = [f'mkdir "{bare.root.parent}/call-{number}" 2>/dev/null' for number in range(4)]
    is_fourth = " && ! ".join(["true", *takes[:3]]) + f" && {takes[3]}"
    read = spy_on_log(bare, extra=f"{is_fourth} && kill -9 $PPID && exit")
    assert bare.cli("why", "a.py", status=None).returncode == -9
    before = read()
    assert origins(bare, "a.py") == [first] and read() - before <= 2500


def test_a_tip_that_git_has_pruned_is_forgotten(bare):
    change(bare, "First", {"a.py": "1\n"})
    change(bare, "Second\n\nLimit: one", {"a.py": "2\n"})
    assert at_once(bare) == ["one"]
    bare.git("commit", "-q", "--amend", "-m", "Second\n\nLimit: two")
    bare.git("reflog", "expire", "--expire=now", "--all")
    bare.git("gc", "-q", "--prune=now")
    assert at_once(bare) == ["two"]


def test_deepening_a_shallow_clone_brings_the_older_work(bare):
    first, second = (change(bare, "Step", {"a.py": f"line {number}\n"}) for number in range(2))
    clone = bare.clone("clone", "--depth=1")
    assert origins(clone, "a.py") == []
    clone.git("fetch", "-q", "--unshallow")
    assert origins(clone, "a.py") == [second, first]


def test_a_long_history_is_left_to_a_caller_who_can_wait(bare):
    change(bare, "First\n\nLimit: one", {"a.py": "1\n"})
    add_commits(bare, 2100)
    with pytest.raises(TooSlowError):
        at_once(bare)
    index.prepare(Project(bare.backlog))
    assert at_once(bare) == ["one"]


@pytest.mark.parametrize("file", ["*/index.sqlite", "history.sqlite"])
@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_hook_sees_new_notes_while_another_process_writes(bare, file, lock):
    change(bare, "First", {"a.py": "1\n"})
    bare.start()
    index.prepare(Project(bare.backlog))
    bare.cli("append", "1", "Keep a.py small.")
    change(bare, "Second\n\nLimit: one", {"a.py": "2\n"})
    with closing(sqlite3.connect(*(bare.root / ".git/backlog-memory").glob(file))) as writer:
        writer.execute(f"BEGIN {lock}")
        assert at_once(bare) == ["one", "Keep a.py small."]


def test_a_hook_goes_on_from_a_long_history_that_another_process_is_writing(bare):
    change(bare, "First\n\nLimit: one", {"a.py": "1\n"})
    add_commits(bare, 2100)
    index.prepare(Project(bare.backlog))
    change(bare, "Second\n\nLimit: two", {"a.py": "2\n"})
    with closing(sqlite3.connect(bare.root / ".git/backlog-memory/history.sqlite")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert sorted(at_once(bare)) == ["one", "two"]


def test_a_damaged_history_is_read_again(bare):
    change(bare, "First\n\nLimit: one", {"a.py": "1\n"})
    assert notes_for(bare, "a.py") == ["one"]
    file = bare.root / ".git/backlog-memory/history.sqlite"
    for damage in (file.read_bytes()[:5000], b"not a database" * 99, b""):
        file.write_bytes(damage)
        assert notes_for(bare, "a.py") == ["one"]


def test_a_file_that_is_skipped_is_named_each_time(bare):
    path = bare.task(1, "Done", body="pears " * 1_000_000)
    assert all(path.removeprefix("backlog/") in bare.cli("search", "pears").stderr for _ in range(2))


def test_knowledge_files_that_share_a_name_are_told_apart(bare):
    for folder, expected in (("a", ["pin"]), ("b", ["a/pin", "b/pin"])):
        bare.write(f"backlog/memory/knowledge/{folder}/pin.md", "---\nkind: lesson\n---\n# Pin the parser\n")
        assert sorted(hit["task_id"] for hit in bare.json("search", "parser")) == expected


@pytest.mark.parametrize("stamp", ["-100 +0000", "", "99999999999999 +0000"])
def test_a_commit_without_a_readable_date_stops_nothing(bare, stamp):
    bare.write("a.py", "1\n")
    bare.git("add", "-A")
    who = f"A <a@example.com> {stamp}"
    text = f"tree {bare.git('write-tree').stdout}author {who}\ncommitter {who}\n\nImport\n\nLimit: one\n"
    bare.git(
        "update-ref",
        "HEAD",
        bare.git("hash-object", "-tcommit", "-w", "--stdin", "--literally", stdin=text).stdout[:40],
    )
    assert notes_for(bare, "a.py") == ["one"] and "undated" in bare.cli("why", "a.py").stdout


def test_a_file_name_that_is_not_utf_8_stops_nothing(repo):
    repo.cli("init", "--agent", "claude")
    repo.start()
    repo.write("r\udce9sum\udce9.txt", "x\n")
    assert repo.cli("append", "Kept it small.").stderr == "" and "r\ufffdsum\ufffd.txt" in repo.cli("context").stdout
    repo.commit(message="task-1: add it\n\nLimit: one page")
    assert notes_for(repo, "r\udce9sum\udce9.txt") == ["one page"] and "one page" in repo.cli("pr-section").stdout


@pytest.fixture
def without_fts5(bare):
    """Python's SQLite, asked for a module that it does not have."""
    bare.write(
        "../site/sitecustomize.py",
        "import functools, sqlite3\n"
        "class Connection(sqlite3.Connection):\n"
        "    def execute(self, sql, *values): return super().execute(sql.replace('fts5', 'fts0'), *values)\n"
        "sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)\n",
    )
    bare.env = bare.env | {"PYTHONPATH": str(bare.root.parent / "site")}
    return bare


def test_without_fts5_only_words_cannot_be_asked_for(without_fts5):
    repo = without_fts5
    repo.start(note="Keep a.py small.")
    change(repo, "task-1: add it", {"a.py": "1\n"})
    assert (origins(repo, "a.py"), notes_for(repo, "a.py")) == (["task-1"], ["Keep a.py small."])
    for form in ("markdown", "json"):
        done = repo.cli("context", "--format", form)
        assert "Keep a.py small." in done.stdout and "without FTS5" in done.stderr
    assert all("without FTS5" in repo.cli(*words, status=1).stderr for words in (("search", "small"), ("related",)))


def test_a_ref_means_the_knowledge_that_its_note_has_become(repo):
    repo.task(1, "In Progress")
    ref = repo.json("append", "Lesson: The feed repeats a page.")["ref"]
    repo.commit()
    before = repo.json("view", ref)["source"]
    repo.task(1, "Done")
    repo.commit()
    assert (before, repo.json("view", ref)["source"]) == ("memory", "knowledge")


def test_an_edit_that_changes_neither_the_time_nor_the_size_of_a_new_file_is_seen(bare, monkeypatch):
    """FAT keeps times to two seconds."""
    stamp = time.time_ns() + 10**12
    monkeypatch.setattr("backlog_memory.base.files._VERSION_OF", lambda status: (stamp, stamp, status.st_size))
    for fruit in ("pears", "plums"):
        bare.task(1, "In Progress", body=f"Sell {fruit}.")
        assert [hit["snippet"] for hit in search.search(Project(bare.backlog), "sell", "all")[0]] == [f"Sell {fruit}."]


def test_a_note_is_found_by_its_ref_and_by_its_commit(bare):
    bare.task(1, "In Progress")
    ref = bare.json("append", "Decision: by wire")["ref"]
    commit = change(bare, "Bill\n\nLimit: cents\nDecision: monthly", {"a.py": "1\n"})

    def named(name):
        return ask(bare, lambda index: [(note.text, index.origin_of(note)) for note in index.notes_named(name)])

    own = [("cents", f"commit {commit}"), ("monthly", f"commit {commit}")]
    (cents, _) = ask(bare, lambda index: index.notes_named(commit))
    assert [named(name) for name in (ref, commit, cents.ref, "task-1#00000000", "0000000")] == [
        [("by wire", "backlog/memory/task-1.md")],
        own,
        own[:1],
        [],
        [],
    ]


def test_the_text_around_a_note_is_its_message_its_memory_or_its_passage(bare):
    task = bare.start(body="Sell pears.").removeprefix("backlog/")
    change(bare, "Bill\n\nLimit: cents", {"a.py": "1\n"})
    homes = [("commit", bare.git("rev-parse", "HEAD").stdout.strip()), ("memory", "memory/task-1.md"), ("task", task)]
    assert ask(bare, lambda index: [index.text_around(*home, 0).strip() for home in homes]) == [
        "Bill\n\nLimit: cents",
        bare.read("backlog/memory/task-1.md").strip(),
        "Sell pears.",
    ]


@pytest.mark.parametrize(
    ("expression", "marked"),
    [('"pear"', ["Sell <pears> now", "No fruit"]), ('"sell" OR "fruit"', ["<Sell> pears now", "No <fruit>"])],
)
def test_the_words_that_match_are_marked(bare, expression, marked):
    found = ask(bare, lambda index: index.scratchpad.marked(expression, ["Sell pears now", "No \x02fruit"]))
    assert [text.translate({2: "<", 3: ">"}) for text in found] == marked


@pytest.mark.parametrize("exactly", [300, 2])
def test_the_documents_that_hold_a_word_are_counted_or_estimated(bare, monkeypatch, exactly):
    monkeypatch.setattr("backlog_memory.history.fulltext._COUNTED_EXACTLY", exactly)
    paths = [bare.task(number, "Done", body="Pears." if number < 4 else "Plums.") for number in range(1, 5)]

    def counts(index):
        return [index.document_words.holders(word) for word in ("pears", "plums", "figs")]

    assert ask(bare, counts) == [3 if exactly > 3 else 4, 1, 0]
    bare.remove(paths[-1])
    assert ask(bare, counts) == [3, 0, 0]
