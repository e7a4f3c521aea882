"""A written note is never missed, and every view gives the same answer."""

import json
import random

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.commands import review, why
from backlog_memory.commands.context import file_context
from backlog_memory.commands.notes import notes
from backlog_memory.history import index
from backlog_memory.reports.page import collect
from tests.steps import change, code, make_subtree, notes_for, placed, reasons, revert, rewrite

LOCK = "Take the lock\n\nConstraint: lock the ledger"
BASE, LOCKED = code("base", 10), code("lock", 3)


class Team:
    """Writes constraints about blocks of three lines, and then does everything to them but rewrite them."""

    def __init__(self, repo, seed):
        self.repo, self.draw, self.count, self.kept, self.started = repo, random.Random(seed), 0, [], []
        self.files = {f"{name}.py": [code(f"{name}{at}", 3) for at in range(4)] for name in ("orders", "bills")}
        self.commit("Begin")

    def save(self):
        for path, blocks in self.files.items():
            self.repo.write(path, "".join(blocks))

    def commit(self, message):
        self.save()
        self.repo.commit("--allow-empty", message=message)

    def add(self):
        self.count += 1
        blocks = self.files[self.draw.choice(sorted(self.files))]
        blocks.insert(self.draw.randint(0, len(blocks)), code(f"part{self.count}x", 3))
        return f"part{self.count}x"

    def find(self, name):
        return next((path, at) for path, blocks in self.files.items() for at, one in enumerate(blocks) if name in one)

    def constrain(self):
        self.kept.append(name := self.add())
        text, way = f"Constraint: keep {name}", self.draw.choice(["trailer", "wide", "lines", "task"])
        for number in range(55 * (way == "wide")):
            self.repo.write(f"made/{number}.py", f"revision = {self.count}\n")
        if way in ("trailer", "wide"):
            return self.commit(f"Add\n\n{text}")
        self.started.append(self.count)
        self.repo.task(self.count, "In Progress")
        self.save()
        path, at = self.find(name)
        self.repo.cli(
            "append", str(self.count), text, *["--path", f"{path}:{3 * at + 1}-{3 * at + 3}"] * (way == "lines")
        )
        return self.commit(f"task-{self.count}: add")

    def finish(self):
        for number in self.started[:1]:
            self.repo.task(self.started.pop(0), "Done")
            self.repo.cli("sync")
            self.commit(f"task-{number}: finish")

    def bury(self):
        self.add()
        self.commit("More\n\n" + "".join(f"Rejected: option {self.count} {number}\n" for number in range(25)))

    def reformat(self):
        self.files = {path: [one.replace("(basket, ", "( basket,") for one in own] for path, own in self.files.items()}
        self.commit("Format")

    def rename(self):
        self.repo.remove(old := self.draw.choice(sorted(self.files)))
        self.files[f"new_{old}"] = self.files.pop(old)
        self.commit("Rename")

    def move(self):
        path, at = self.find(self.draw.choice(self.kept))
        self.files[min(self.files.keys() - {path})].append(self.files[path].pop(at))
        self.commit("Move")


def every_view(team, name):
    """The lines that each view gives for a constraint, as often as it gives it."""
    repo, (path, at) = team.repo, team.find(name)
    project, file = Project(repo.backlog), str(repo.root / path)
    of_why = [why.why(project, typed, 100).entries for typed in (file, f"{file}:{3 * at + 2}")]
    page = index.query(project, collect)["notes"]
    views = {
        "why": [note for entry in of_why[0] for note in entry.as_json()["notes"]],
        "why a line": [note for entry in of_why[1] for note in entry.as_json()["notes"]],
        "context": file_context(project, [file])[1]["notes"],
        "notes": notes(project, file, limit=1000)[0],
        "page": [note | place for note in page for place in note["places"] if place["path"] == path],
    }
    block, team.files[path][at] = team.files[path][at], "pass\n"
    team.save()
    report = review.review(project)
    views["review"] = [item.as_json()["note"] for item in report.items if report.fails_check]
    edit = {"file_path": file, "old_string": block, "new_string": "pass\n"}
    payload = json.dumps({"session_id": name, "cwd": str(repo.root), "tool_name": "Edit", "tool_input": edit})
    assert repo.cli("context", "--host", "claude", "--on", "file", stdin=payload).stdout.count(f"keep {name}") == 1
    team.files[path][at] = block
    team.save()
    return {
        view: [(one["lines"], one["stale"]) for one in notes if one["text"] == f"keep {name}"]
        for view, notes in views.items()
    }


def answers(repo, seed):
    """Plays one history. Yields each view, what it gives for a constraint, and what it should give."""
    team = Team(repo, seed)
    steps = [team.constrain, team.constrain, team.finish, team.bury, team.reformat, team.rename, team.move]
    for step in [team.constrain, *team.draw.sample(steps, 7), *team.draw.sample(steps[2:], 4)]:
        step()
    for name in team.kept:
        first = 3 * team.find(name)[1] + 1
        yield from ((view, given, [([[first, first + 2]], False)]) for view, given in every_view(team, name).items())


@pytest.mark.parametrize("seed", range(3))
def test_every_view_gives_every_constraint_once_at_its_lines(bare, seed):
    views, given, expected = zip(*answers(bare, seed), strict=True)
    assert len(views) == 18 and given == expected


@pytest.fixture
def locked(bare):
    change(bare, "Begin", {"app.py": BASE})
    bare.lock = change(bare, LOCK, {"app.py": LOCKED})
    return bare


def relations(repo, *options):
    done = repo.cli("review", "--check", "--format", "json", *options, status=None)
    return done.returncode, [(item["relation"], item["note"]["text"]) for item in json.loads(done.stdout)]


def test_lines_are_followed_through_two_moves_and_past_a_twin(locked):
    rewrite(locked, "Move", {"app.py": BASE, "b.py": code("b", 2) + LOCKED})
    rewrite(locked, "Move again", {"b.py": code("b", 2), "c.py": LOCKED})
    change(locked, "Copy", {"d.py": LOCKED})
    assert [placed(locked, f"{name}.py") for name in ("app", "b", "c", "d")] == [
        {},
        {},
        {"lock the ledger": [[1, 3]]},
        {},
    ]


def test_lines_that_were_deleted_and_put_back_have_their_note_again(locked):
    rewrite(locked, "Drop", {"app.py": BASE})
    assert [note["stale"] for note in locked.json("notes", "app.py")] == [True]
    rewrite(locked, "Back", {"app.py": LOCKED + BASE})
    assert [(note["stale"], note["lines"]) for note in locked.json("notes", "app.py")] == [(False, [[1, 3]])]


def test_a_subtree_keeps_its_notes(locked):
    make_subtree(locked)
    assert placed(locked, "lib/app.py") == {"lock the ledger": [[11, 13]]}


def test_a_file_that_is_stored_through_a_filter_is_read_through_it(bare):
    for side in ("clean", "smudge"):
        bare.git("config", f"filter.turn.{side}", "tr a-z n-za-m")
    change(bare, "Begin", {".gitattributes": "*.py filter=turn\n", "app.py": BASE})
    change(bare, LOCK, {"app.py": LOCKED})
    assert placed(bare, "app.py") == {"lock the ledger": [[11, 13]]}


def test_a_treeless_clone_fails_the_check_until_it_is_filled(locked):
    change(locked, "More", {"app.py": code("more", 2)})
    locked.git("config", "uploadpack.allowFilter", "true")
    locked.git("config", "uploadpack.allowAnySHA1InWant", "true")
    part = locked.clone("part", "--filter=tree:0", "--no-local")
    part.write("app.py", BASE)
    assert "partial clone" in part.cli("review", "--check", status=1).stderr
    part.git("log", "-p")
    assert relations(part) == (1, [("removes", "lock the ledger")])


@pytest.mark.parametrize(
    ("path", "old", "new", "is_rewrite"),
    [
        ("a.py", 'parts = row.split(";")\n', 'parts = row.split(",")\n', True),
        ("a.py", 'label = "a b"\n', 'label = "ab"\n', True),
        ("a.py", 'label = "a b"\n', "label='a b'\n", False),
        ("a.py", "with lock:\n  read()\n  write()\n", "with lock:\n  read()\nwrite()\n", True),
        ("a.py", "with lock:\n  read()\n  write()\n", "with lock:\n    read()\n    write()\n", False),
        ("a.py", "call(one,\n     two)\n", "call(one,\n  two)\n", False),
        ("a.c", "if (lock) {\n  read();\n  write();\n}\n", "if (lock) {\n  read();\n}\nwrite();\n", True),
        ("a.c", "if (lock) {\n  read();\n}\n", "if (lock)\n{\n\tread();\n}\n", False),
        ("a.c", "#define LIMIT 64\n", "#define LIMIT 65\n", True),
        ("a.go", "//go:build linux\n", "//go:build darwin\n", True),
        ("a.js", "lock(ledger)\nwrite()\n", "/*\nlock(ledger)\nwrite()\n*/\n", True),
        ("a.js", "lock(ledger)\n", "skip(`a/*`)\nlock(ledger)\n/* Done. */\n", False),
        ("a.py", "lock(ledger)\nwrite()\n", '"""\nlock(ledger)\nwrite()\n"""\n', True),
        ("a.py", 'job = """\n# SBATCH one\n"""\n', 'job = """\n# SBATCH two\n"""\n', True),
        ("a.py", 'job = """\nrun a b\n"""\n', 'job = """\nrun ab\n"""\n', True),
        ("a.py", 'job = """\n  Run it.\n"""\n', 'job = """\n    Run it.\n"""\n', False),
        ("a.sh", 'cd "$dir"\n', "cd '$dir'\n", True),
        ("a.go", "// It locks.\n", "// It takes the lock.\n", False),
    ],
)
def test_only_what_a_formatter_does_is_no_rewrite(bare, path, old, new, is_rewrite):
    change(bare, LOCK, {path: old})
    bare.write(path, new)
    assert relations(bare)[0] == is_rewrite


HIDING = {
    "ignore list": lambda repo: repo.write(".git-blame-ignore-revs", repo.git("rev-parse", "main").stdout),
    "attributes": lambda repo: repo.write(".gitattributes", "*.py -diff\n"),
    "NUL byte": lambda repo: repo.add("src/app.py", "# \0\n"),
    "notice": lambda repo: repo.write("src/app.py", "# @generated\n" + BASE),
    "backlog folder": lambda repo: repo.write("backlog.config.yml", "project_name: x\nbacklog_directory: src\n"),
    "copy in prose": lambda repo: repo.write("old.txt", LOCKED),
    "copy in a docstring": lambda repo: repo.write("src/old.py", f'"""Once:\n{LOCKED}"""\n'),
    "deleted memory": lambda repo: repo.remove("backlog/memory/task-1.md"),
    "prefix": lambda repo: repo.add("backlog/config.yml", "task_prefix: other\n"),
}


@pytest.mark.parametrize("way", HIDING)
def test_a_branch_cannot_hide_a_constraint(bare, way):
    change(bare, "Begin", {"src/app.py": BASE})
    bare.task(1, "In Progress")
    bare.cli("append", "Constraint: lock the ledger")
    change(bare, "task-1: lock", {"src/app.py": LOCKED})
    bare.git("switch", "-qc", "tidy")
    bare.write("src/app.py", BASE)
    HIDING[way](bare)
    bare.commit()
    status, [(_, text)] = relations(bare, "--range", "main..HEAD")
    assert (status, text) == (1, "lock the ledger")


@pytest.mark.parametrize("way", ["Supersedes: {}", "This reverts commit {}.", "retire"])
def test_a_change_that_ends_a_constraint_is_told_so(locked, way):
    locked.git("switch", "-qc", "tidy")
    if way == "retire":
        locked.cli("retire", locked.lock, "--reason", "The ledger locks itself.")
    rewrite(locked, f"Tidy\n\n{way.format(locked.lock)}", {"app.py": BASE})
    assert relations(locked, "--range", "main..HEAD") == (0, [("ends", "lock the ledger")])


def test_a_file_of_notes_that_cannot_be_read_fails_the_check_by_name(locked):
    change(locked, "Know", {"backlog/memory/knowledge/bad.md": "---\nkind: nonsense\n---\n# Bad\n"})
    locked.add("app.py", "more = 1\n")
    assert "knowledge/bad.md is skipped" in locked.cli("review", "--check", status=1).stderr
    locked.cli("review")


def test_review_leaves_gits_index_alone(locked):
    locked.write("app.py", locked.read("app.py"))
    locked.write("new.py", "pass\n")
    before = (locked.root / ".git/index").read_bytes()
    locked.cli("review")
    assert (locked.root / ".git/index").read_bytes() == before


def test_a_licence_is_not_the_code_that_was_reverted(bare):
    licence = "".join(f"# Term {number} of the licence lets you copy this file freely.\n" for number in range(12))
    change(bare, "Begin", {"a.py": licence + BASE, "b.py": licence + code("b", 2)})
    change(bare, "Cache", {"cache.py": licence + code("cache", 3)})
    revert(bare)
    bare.write("new.py", licence + code("new", 3))
    assert relations(bare) == (0, [])
    bare.write("new.py", licence + code("cache", 3))
    assert relations(bare) == (1, [("restores", "Cache — reverted")])


def test_a_retirement_after_a_squash_ends_no_other_commits_note_of_the_same_words(locked):
    locked.git("switch", "-qc", "mail")
    locked.cli("retire", change(locked, LOCK, {"mail.py": code("mail", 3)}), "--reason", "Not for mail.")
    locked.commit()
    locked.git("switch", "-q", "main")
    for message in ("Mail (#4)", LOCK):
        locked.git("merge", "-q", "--squash", "mail")
        locked.commit(message=message)
        assert (reasons(locked, "app.py"), reasons(locked, "mail.py")) == (["lock the ledger"], [])
        locked.git("reset", "-q", "--hard", "HEAD~")


def test_one_text_in_two_sections_is_two_notes(bare):
    bare.task(1, "In Progress")
    bare.cli("create", "1")
    bare.add("backlog/memory/task-1.md", "\n## Constraints\n\n- Keep `a.py` flat.\n\n## Ideas\n\n- Keep `a.py` flat.\n")
    change(bare, "Begin", {"a.py": BASE})
    refs = {note["kind"]: note["ref"] for note in bare.json("notes", "a.py")}
    bare.cli("retire", refs["note"], "--reason", "It is a constraint.")
    assert [note["ref"] for note in bare.json("notes", "a.py")] == [refs["constraint"]]


def test_a_rule_checks_nothing_once_it_is_superseded_but_a_range_cannot_delete_it(bare):
    bare.cli("learn", "rule", "No print", "--set", "enforcement=strict", "--set", r"forbid=print\(")
    bare.commit()
    bare.remove("backlog/memory/knowledge/no-print.md")
    change(bare, "Print", {"app.py": "print(1)\n"})
    bare.cli("rules", "--range", "HEAD~..HEAD", status=1)
    bare.git("reset", "-q", "--hard", "HEAD~")
    change(bare, "Allow it\n\nSupersedes: no-print", {"notes.txt": "Scripts may print.\n"})
    bare.write("app.py", "print(1)\n")
    bare.git("add", "-A")
    assert bare.json("rules")["governanceValidation"] == []


def test_each_field_is_masked_alone(bare):
    bare.write("app.py", BASE)
    bare.commit("--author", "TinyOtter0417 <otter@example.com>", message="Amend\n\nLimit: the amend path does not pass")
    assert [note["author"] for note in bare.json("notes")] == ["TinyOtter0417"]


@pytest.mark.parametrize(
    "quoted",
    [
        "<!--\nKeep it small, because large changes cannot be reviewed in time.\n-->",
        "<details>\n<summary>Notes</summary>\n\nWe dropped callbacks because they swallowed errors.\n\n</details>",
        "> We dropped callbacks because they swallowed errors.",
        "_This was written by a tool because nobody else had the time._",
    ],
)
def test_what_a_commit_only_quotes_is_no_reason(bare, quoted):
    reason = "The proxy drops any request over 10 MB, so large scans were silently lost."
    change(bare, f"Upload\n\n{quoted}\n\n{reason}", {"app.py": BASE})
    assert notes_for(bare, "app.py") == [f"Upload — {reason}"]


def test_a_bots_commit_gives_only_its_written_notes(bare):
    bare.write("app.py", BASE)
    message = "Update\n\nWe dropped callbacks because they swallowed errors.\n\nLimit: needs version 2"
    bare.commit("--author", "updater[bot] <bot@example.com>", message=message)
    assert notes_for(bare, "app.py") == ["needs version 2"]


@pytest.mark.parametrize("opening", ["def prune_readers(session):", "prune_readers = (session) =>"])
def test_an_inferred_note_is_stale_once_the_function_that_it_names_has_gone(bare, opening):
    message = "Stop\n\nWe call prune_readers() when no reader is left, because the pump would steal their data."
    change(bare, message, {"app.py": BASE, "prune.py": f"{opening}\n    session.stop()\n"})
    assert len(notes_for(bare, "app.py")) == 1
    rewrite(bare, "Keep it on", {"prune.py": ""})
    assert notes_for(bare, "app.py") == []


def test_a_constraint_keeps_its_code_and_its_ref_when_its_task_is_renumbered(repo):
    path = repo.task(1, "In Progress", "Ledger", body=BASE)
    ref = repo.json("append", "Constraint: lock the ledger")["ref"]
    change(repo, "task-1: lock", {"app.py": LOCKED})
    repo.remove(path)
    repo.task(9, "In Progress", "Ledger", body=BASE, created="2025-01-01 10:01")
    repo.commit(message="Renumber")
    repo.task(1, "In Progress", "Mail", created="2025-06-01 10:00")
    change(repo, "task-1: send", {"mail.py": code("mail", 3)})
    assert (placed(repo, "app.py"), placed(repo, "mail.py")) == ({"lock the ledger": [[1, 3]]}, {})
    assert repo.json("view", ref)["ref"] == ref.replace("task-1", "task-9")
    repo.cli("append", "1", "The ledger needs no lock.", "--supersedes", ref)
    assert placed(repo, "app.py") == {}


def test_a_task_that_reuses_an_id_takes_over_no_constraint(repo):
    repo.task(1, "In Progress", "Ledger")
    repo.cli("append", "Constraint: lock the ledger")
    change(repo, "task-1: lock", {"app.py": LOCKED})
    path = repo.task(1, "Done", "Ledger")
    repo.commit()
    repo.remove(path)
    repo.task(1, "Done", "Ledger", folder="archive/tasks")
    repo.commit()
    repo.task(1, "In Progress", "Mail", created="2025-06-01 10:00")
    change(repo, "task-1: send", {"mail.py": code("mail", 3)})
    assert (placed(repo, "app.py"), placed(repo, "mail.py")) == ({"lock the ledger": [[1, 3]]}, {})


def test_a_ref_from_before_a_squash_can_be_retired(bare):
    change(bare, "Begin", {"app.py": BASE})
    change(bare, LOCK, {"app.py": LOCKED})
    (note,) = bare.json("notes")
    bare.commit("--amend", message=LOCK.replace("\n", " (#4)\n", 1))
    bare.cli("retire", note["ref"], "--reason", "The ledger locks itself.")
    assert bare.json("notes") == []


@pytest.mark.parametrize(
    "command",
    [
        ("append", "Constraint: in cents", "--path", "src/pay"),
        ("learn", "rule", "in cents", "--set", "paths=src/pay/a.py"),
        ("learn", "rule", "in cents", "--set", "paths=src/**/a.py"),
    ],
)
def test_a_note_on_a_folder_or_a_pattern_is_in_the_folders_views_also_after_a_rename(bare, command):
    bare.task(1, "In Progress")
    change(bare, "Begin", {"src/pay/a.py": BASE, "other/b.py": LOCKED})
    bare.cli(*command)
    bare.commit()
    assert [notes_for(bare, path) for path in ("src", "src/pay", "other")] == [["in cents"], ["in cents"], []]
    bare.git("mv", "src/pay", "src/billing")
    bare.commit()
    assert [notes_for(bare, path) for path in ("src", "src/billing", "src/billing/a.py")] == [["in cents"]] * 3


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_folder_has_the_notes_whose_lines_came_from_outside_and_those_that_cite_it(bare, is_committed):
    change(bare, "Begin", {"app.py": BASE, "lib/kept.py": code("kept", 3)})
    change(bare, LOCK, {"app.py": LOCKED})
    change(bare, "Mail\n\nConstraint: keep `lib/kept.py` flat", {"mail.py": code("mail", 3)})
    change(bare, "Bill\n\nConstraint: round down", {"bill.py": code("bill", 3)})
    bare.write("app.py", BASE)
    bare.write("lib/lock.py", LOCKED)
    if is_committed:
        bare.commit()
    assert set(placed(bare, "lib")) == {"lock the ledger", "keep `lib/kept.py` flat"}
