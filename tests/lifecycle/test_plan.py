"""Which task a memory belongs to, and what one run of the reconciler does about it."""

import re

import pytest

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.lifecycle import plan
from backlog_memory.lifecycle.reconcile import Reconciler, bring_into_step
from backlog_memory.memory import header
from backlog_memory.memory.entries import entries_of
from tests.samples import know
from tests.scratch import CLASH, memory_text

THEN, LATER = "2025-01-01 10:01", "2025-06-01 10:00"
OLD = {"folder": "archive/tasks"}


@pytest.mark.parametrize(
    ("tasks", "head", "owner"),
    [
        ([(1, "Bill", THEN, {})], ("BILL", THEN), 0),
        ([(1, "Ship", LATER, {}), (1, "Bill", THEN, OLD)], ("Bill", THEN), 1),
        ([(1, "Ship", LATER, {}), (1, "Bill", THEN, OLD)], ("Bill", ""), 1),
        ([(1, "Ship", LATER, {}), (1, "Bill", THEN, OLD)], ("", ""), 0),
        ([(1, "Ship", LATER, {}), (2, "Bill", THEN, {})], ("Bill", THEN), 1),
        ([(1, "Ship", THEN, {}), (2, "Bill", THEN, {})], ("Bill", THEN), 1),
        ([(1, "Ship", LATER, {}), (2, "Bill", THEN, {})], ("Bill", ""), 0),
        ([(2, "Bill", THEN, {}), (3, "Bill", THEN, {})], ("Bill", THEN), None),
        ([(2, "Bill", THEN, OLD), (3, "Bill", THEN, {})], ("Bill", THEN), 1),
        ([(2, "Bill", THEN, {}), (1, "Bill", THEN, {"prefix": "job"})], ("Bill", THEN), 1),
        ([(2, "Bill", LATER, {})], ("Bill", THEN), None),
        ([(1, "Invoice", THEN, {})], ("Bill", THEN), 0),
        ([(1, "Bill", LATER, {})], ("Bill", THEN), 0),
        ([(1, "Ship", LATER, {})], ("Bill", THEN), None),
        ([(1, "Invoice", THEN, {"prefix": "job"})], ("Bill", THEN), 0),
        ([(1, "Invoice", LATER, {"prefix": "job"})], ("Bill", THEN), None),
        ([(2, "Invoice", THEN, {"prefix": "job"})], ("Bill", THEN), None),
        ([(1, "Invoice", THEN, {"prefix": "job"}), (2, "Ship", LATER, {})], ("Bill", THEN), None),
        ([(1, "Invoice", THEN, {"prefix": "job"}), (2, "Ship", LATER, OLD)], ("Bill", THEN), 0),
        ([(1, "Invoice", THEN, {"prefix": "draft", "folder": "drafts"})], ("Bill", THEN), None),
        ([(2, "Call Ann today", THEN, {}), (3, "Call Ann later", THEN, {})], ("Call [REDACTED:name] today", THEN), 0),
    ],
)
def test_a_memory_of_task_1_goes_by_its_title_and_its_date_before_its_id(bare, tasks, head, owner):
    paths = [bare.task(number, "Done", title, created=created, **more) for number, title, created, more in tasks]
    found = plan.owner_of(header.Header("task-1", *head), "task-1", Catalog(Project(bare.backlog).tree))
    assert (found and paths.index(f"backlog/{found.path}")) == owner


def test_a_task_whose_title_and_date_were_both_edited_is_known_by_its_files_name(bare):
    bare.replace(bare.task(1, "Done", "Bill", created=LATER), "title: Bill", "title: Invoice")
    found = plan.owner_of(header.Header("task-1", "Bill", THEN), "task-1", Catalog(Project(bare.backlog).tree))
    assert found.title == "Invoice"


MEMORY, ARCHIVED = "task-1.md", "archive/task-1.md"
TEXT = memory_text()
PARKED = header.parked(TEXT, "In Progress")


@pytest.mark.parametrize(
    ("task", "before", "actions", "after"),
    [
        ((1, "To Do"), {}, [], []),
        ((1, "In Progress"), {}, ["create"], [MEMORY]),
        ((1, "Done"), {}, [], []),
        ((1, "To Do"), {MEMORY: TEXT}, [], [MEMORY]),
        ((1, "Done"), {MEMORY: TEXT}, ["archive"], [ARCHIVED]),
        ((1, "In Progress"), {ARCHIVED: TEXT}, ["restore"], [MEMORY]),
        ((1, "In Progress"), {ARCHIVED: PARKED}, [], [ARCHIVED]),
        ((1, "In Progress"), {MEMORY: PARKED}, ["archive"], [ARCHIVED]),
        ((1, "To Do"), {ARCHIVED: PARKED}, ["restore"], [MEMORY]),
        ((1, "Done"), {ARCHIVED: PARKED}, ["update"], [ARCHIVED]),
        ((1, "In Progress"), {MEMORY: TEXT, ARCHIVED: PARKED}, ["merge"], [MEMORY]),
        ((1, "Archived"), {MEMORY: TEXT}, ["remove"], []),
        ((1, "Archived"), {ARCHIVED: header.parked(TEXT, "Archived")}, [], [ARCHIVED]),
        ((1, "In Progress", "Invoice"), {MEMORY: TEXT}, ["update"], [MEMORY]),
        ((61, "In Progress", "Job 1"), {MEMORY: TEXT}, ["rename"], ["task-61.md"]),
        (
            (1, "In Progress"),
            {MEMORY: memory_text(title="Gone").replace("10:01", "09:00")},
            ["remove", "create"],
            [MEMORY],
        ),
        ((2, "Done"), {MEMORY: TEXT}, [], [MEMORY]),
        ((1, "Done"), {MEMORY: TEXT + CLASH}, [], [MEMORY]),
    ],
)
def test_what_one_run_does_and_that_a_dry_run_foresees_it_and_a_second_does_nothing(bare, task, before, actions, after):
    def run(**options):
        project = Project(bare.backlog)
        return [one.action for one in bring_into_step(Reconciler(project, project.tree, **options), None)]

    bare.task(*task)
    for path, text in before.items():
        bare.write(f"backlog/memory/{path}", text)
    assert [run(dry_run=True), run(), run()] == [actions, actions, []]
    folder = bare.backlog / "memory"
    assert sorted(path.relative_to(folder).as_posix() for path in folder.rglob("task-*.md")) == after


def settled(repo, files):
    """The actions of a run, each with its path, and the title in each file that it leaves."""
    for path, text in files.items():
        repo.write(f"backlog/memory/{path}", text)
    project = Project(repo.backlog)
    actions = [f"{one.action} {plain(one.path)}" for one in Reconciler(project, project.tree).settle(None)]
    left = project.memory_dir.rglob("task-*.md")
    titles = ((plain(path.as_posix()), header.read(path.read_text("utf-8")).title) for path in left)
    return sorted(actions), sorted(titles)


def plain(path):
    return re.sub(r"~\w+", "~", path.rpartition("memory/")[2])


def of(title, created, number=1):
    return header.with_field(memory_text(number, title=title), header.TASK_CREATED, created)


BILL, SHIP = of("Bill", THEN), of("Ship", LATER)
ASIDE = "task-1~0123abcd.md"


@pytest.mark.parametrize(
    ("tasks", "files", "actions", "left"),
    [
        (
            [(1, "Done", "Bill", THEN, {}), (1, "Done", "Ship", LATER, {})],
            {MEMORY: BILL, ASIDE: SHIP},
            [],
            [(MEMORY, "Bill"), ("task-1~.md", "Ship")],
        ),
        (
            [(1, "To Do", "Bill", THEN, {}), (2, "To Do", "Ship", LATER, {})],
            {MEMORY: BILL, ASIDE: SHIP},
            ["rename task-2.md"],
            [(MEMORY, "Bill"), ("task-2.md", "Ship")],
        ),
        (
            [(2, "To Do", "Bill", THEN, {}), (1, "To Do", "Ship", LATER, {})],
            {MEMORY: BILL, "task-2.md": of("Ship", LATER, 2)},
            ["rename task-1.md", "rename task-2.md"],
            [(MEMORY, "Ship"), ("task-2.md", "Bill")],
        ),
        (
            [(1, "To Do", "Bill", THEN, OLD), (1, "To Do", "Ship", LATER, OLD)],
            {ARCHIVED: BILL, MEMORY: SHIP},
            ["archive archive/task-1.md", "remove archive/task-1.md"],
            [(ARCHIVED, "Ship")],
        ),
        (
            [(1, "Done", "Bill", THEN, {})],
            {MEMORY: BILL, ARCHIVED: SHIP + CLASH},
            ["archive archive/task-1~.md"],
            [(ARCHIVED, "Ship"), ("archive/task-1~.md", "Bill")],
        ),
        ([(1, "To Do", "Bill", THEN, {})], {MEMORY: of("Bill", THEN, 7)}, ["update task-1.md"], [(MEMORY, "Bill")]),
        ([(1, "To Do", "Bill", THEN, {})], {MEMORY: BILL + "\n## Notes\n"}, ["update task-1.md"], [(MEMORY, "Bill")]),
    ],
    ids=["contested", "one renumbered", "swapped", "both archived", "in the way", "old id", "doubled section"],
)
def test_no_move_lands_on_another_tasks_file(bare, tasks, files, actions, left):
    for number, status, title, created, more in tasks:
        bare.task(number, status, title, created=created, **more)
    assert settled(bare, files) == (actions, left)


@pytest.mark.parametrize(
    ("title", "key", "expected"),
    [("Bill", "task-2", True), ("Ship", "task-2", False), ("Ship", "job-1", True), ("Bill it", "task-2", False)],
)
def test_a_file_under_another_id_is_looked_at_if_it_has_the_tasks_number_or_title(bare, title, key, expected):
    bare.task(1, "Done", "Bill")
    assert plan.may_belong_to(Catalog(Project(bare.backlog).tree).find("task-1"), of(title, THEN), key) == expected


@pytest.mark.parametrize(
    ("status", "notes", "known", "names"),
    [
        ("Done", ["Lesson: Count first. Then cut."], None, ["count-first"]),
        ("Done", ["Lesson: Count first.", "**Lesson**: Count first."], None, ["count-first"]),
        ("Done", ["QA: ☃"], None, ["qa"]),
        ("Done", ["~~Lesson: Count first.~~", "Decision: Blue."], None, []),
        ("Done", ["Lesson: Count first."], "renamed", []),
        ("In Progress", ["Lesson: Count first."], None, []),
    ],
)
def test_which_entries_become_knowledge(bare, status, notes, known, names):
    bare.task(1, status)
    text = TEXT + "".join(f"- {note}\n" for note in notes)
    if known:
        know(bare, known, "lesson", f"source: task-1#{entries_of(text)[0].hash}")
    promoted = (one for one in settled(bare, {MEMORY: text})[0] if one.startswith("promote"))
    assert [one.removeprefix("promote knowledge/").rpartition("-")[0] for one in promoted] == names


@pytest.mark.parametrize(("files", "lacks"), [({}, True), ({MEMORY: TEXT}, False), ({ARCHIVED: SHIP + CLASH}, False)])
def test_a_task_lacks_a_memory_unless_it_has_one_or_a_file_with_its_id_is_in_conflict(bare, files, lacks):
    bare.task(1, "In Progress")
    for path, text in files.items():
        bare.write(f"backlog/memory/{path}", text)
    work = Reconciler(project := Project(bare.backlog), project.tree, dry_run=True)
    work.settle(None)
    assert bool(work.lacking(None)) == lacks
