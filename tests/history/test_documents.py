"""The store of documents follows the backlog's files, and reads only those that have changed."""

import os

import pytest

from backlog_memory.backlog.trees import WorkTree
from backlog_memory.base import clock, files
from backlog_memory.base.clock import Deadline, TooSlowError
from backlog_memory.history import read_documents
from tests.scratch import memory_text
from tests.steps import ask

RECORD = "# Use queues\n\n## Status\n\nAccepted\n\n## Decision\n\nWe will use queues.\n"
LESSON = "---\nkind: lesson\n---\n# Pin the parser\n"


def stored(repo, deadline=None, **options):
    def titles(index):
        return {doc.path: (doc.source, doc.title) for doc in index.documents.with_row_ids(range(99)).values()}

    return ask(repo, titles, deadline, **options)


@pytest.fixture
def read(monkeypatch):
    """The tasks that have been read. Each file counts as old enough for its times to be trusted."""
    names, read_file = [], WorkTree.read

    def noting(tree, path):
        names.extend([path.partition(" ")[0]] if path.startswith("tasks/") else [])
        return read_file(tree, path)

    monkeypatch.setattr(files, "_SETTLED_NS", -(10**12))
    monkeypatch.setattr(files, "list_folder", os.listdir)
    monkeypatch.setattr(WorkTree, "read", noting)
    return names


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("backlog/memory/task-1.md", memory_text(), ("memory", "Job 1")),
        ("backlog/memory/archive/00/task-1.md", memory_text(), ("memory", "Job 1")),
        ("backlog/memory/knowledge/a/b/pin.MD", LESSON, ("knowledge", "Pin the parser")),
        ("backlog/docs/guides/setup.md", "# Setting up\n", ("doc", "Setting up")),
        ("backlog/decisions/decision-1 - Queues.md", RECORD, ("record", "Use queues")),
        ("docs/adr/0001-queues.md", RECORD, ("record", "Use queues")),
        ("backlog/memory/drafts/task-1.md", memory_text(), None),
        ("backlog/memory/knowledge/README.md", LESSON, None),
        ("backlog/memory/knowledge/.old/pin.md", LESSON, None),
        ("backlog/docs/.setup.md", "# Setting up\n", None),
        ("backlog/docs/setup.txt", "# Setting up\n", None),
        ("backlog/docs/caf\udce9/setup.md", "# Setting up\n", None),
        ("backlog/docs/caf\udce9.md", "# Setting up\n", None),
        (f"backlog/docs/{'deep/' * 9}setup.md", "# Setting up\n", None),
    ],
)
def test_a_file_is_stored_for_as_long_as_it_is_there(bare, path, text, expected):
    bare.write(path, text)
    inside = path.removeprefix("backlog/") if path.startswith("backlog/") else f"/{path}"
    assert stored(bare) == ({inside: expected} if expected else {})
    bare.remove(path)
    assert stored(bare) == {}


def test_a_file_that_is_not_valid_is_a_problem_until_it_is_mended(bare):
    def problems(index):
        return [[path for path, _ in index.documents.problems(invalid=invalid)] for invalid in (True, False)]

    bare.write("backlog/memory/knowledge/pin.md", LESSON.replace("lesson", "[lesson"))
    assert ask(bare, problems) == [["memory/knowledge/pin.md"], []]
    bare.write("backlog/memory/knowledge/pin.md", LESSON)
    assert ask(bare, problems) == [[], []]


def test_only_what_has_changed_is_read(bare, read):
    first, _ = bare.task(1, "To Do"), bare.task(2, "To Do")
    assert stored(bare) == stored(bare) and read == ["tasks/task-1", "tasks/task-2"]
    bare.replace(first, "title: Job 1", "title: Another job")
    assert stored(bare)[first.removeprefix("backlog/")] == ("task", "Another job") and read[2:] == ["tasks/task-1"]


@pytest.mark.parametrize(("most", "expected"), [(2, ["Another job", "Job 2"]), (1, ["Job 1", "Job 2"])])
def test_in_a_large_folder_a_hook_sees_an_edit_only_with_a_new_file(bare, read, monkeypatch, most, expected):
    monkeypatch.setattr(read_documents, "_MAX_CHECKED_BY_A_HOOK", most)
    first, _ = bare.task(1, "To Do"), bare.task(2, "To Do")
    stored(bare)
    bare.replace(first, "title: Job 1", "title: Another job")
    assert sorted(title for _, title in stored(bare, Deadline(100)).values()) == expected
    bare.task(3, "To Do")
    assert sorted(title for _, title in stored(bare, Deadline(100)).values()) == ["Another job", "Job 2", "Job 3"]


def test_a_hook_without_time_still_reads_the_active_memories_and_the_knowledge(bare):
    bare.task(1, "Done")
    for path in ("task-2.md", "archive/task-1.md"):
        bare.write(f"backlog/memory/{path}", memory_text(int(path[-4])))
    bare.write("backlog/memory/knowledge/pin.md", LESSON)
    assert sorted(stored(bare, Deadline(0), partly=True)) == ["memory/knowledge/pin.md", "memory/task-2.md"]
    with pytest.raises(TooSlowError):
        stored(bare, Deadline(0))


def test_other_texts_are_answered_from_a_copy(bare):
    first, second = (bare.task(number, "To Do").removeprefix("backlog/") for number in (1, 2))
    texts = {first: None, second: bare.read(f"backlog/{second}").replace("Job 2", "Other"), "notes.txt": "Text"}

    def titles(index):
        before = [task.title for key in ("task-1", "task-2") for task in index.documents.tasks(key)]
        index.replace_documents(texts)
        return before, [task.title for key in ("task-1", "task-2") for task in index.documents.tasks(key)]

    assert [ask(bare, titles), ask(bare, titles)] == [(["Job 1", "Job 2"], ["Other"])] * 2


def test_an_id_that_was_handed_out_again_has_two_tasks_each_with_its_memory(bare):
    bare.task(1, "Done", "Old", folder="archive/tasks", created="2024-01-01")
    bare.task(2, "Done", folder="archive/tasks")
    bare.task(1, "In Progress", "New")
    bare.write("backlog/memory/archive/task-1.md", memory_text(1, title="Old"))
    bare.write("backlog/memory/task-1.md", memory_text(1, title="Since renamed"))
    bare.write("backlog/memory/task-3.md", memory_text(3))
    bare.write("backlog/docs/task-1.md", "# About it\n")

    def describe(index):
        store = index.documents
        tasks = [(task.title, [one.path for one in store.memories_of(task)]) for task in store.tasks("task-1")]
        docs = store.with_row_ids(range(99)).values()
        return tasks, {doc.path.partition(" ")[0]: (store.state_of(doc), store.is_reused(doc)) for doc in docs}

    assert ask(bare, describe) == (
        [("New", ["memory/task-1.md"]), ("Old", ["memory/archive/task-1.md"])],
        {
            "archive/tasks/task-1": ("retired", True),
            "archive/tasks/task-2": ("retired", False),
            "tasks/task-1": ("started", False),
            "memory/archive/task-1.md": ("retired", True),
            "memory/task-1.md": ("started", False),
            "memory/task-3.md": ("unknown", False),
            "docs/task-1.md": ("unknown", False),
        },
    )


@pytest.mark.parametrize(("but", "expected"), [((), 2), (("task-1", "task-3", "task-9"), 1), (("task-4",), 2)])
def test_finished_tasks_are_counted_without_the_archived_ones(bare, but, expected):
    for number, status, folder in [(1, "Done", "tasks"), (2, "Done", "completed"), (3, "To Do", "tasks")]:
        bare.task(number, status, folder=folder)
    bare.task(4, "Done", folder="archive/tasks")
    assert ask(bare, lambda index: index.documents.count_finished(but)) == expected


def test_memories_with_rejections_come_the_latest_first(bare):
    for number, created in enumerate(["2023-01-01", "2025-01-01", "2025-06-01"], 1):
        body = "## Approaches Tried\n\n### Approach: A cache\n\n**Result**: ❌\n"
        bare.write(f"backlog/memory/task-{number}.md", memory_text(number, body, updated=f"{created}T00:00:00Z"))
    since = clock.parse("2024-01-01")
    found = ask(bare, lambda index: index.documents.memories_with_rejections(since, 9))
    assert [doc.name for doc in found] == ["task-3", "task-2"]


@pytest.mark.parametrize(("dated", "expected"), [("", "2024-03-04"), ("Date: 2020-01-02\n\n", "2020-01-02")])
def test_a_record_without_a_date_has_that_of_its_first_commit(bare, dated, expected):
    bare.write("docs/adr/0001-queues.md", RECORD.replace("## Status", f"{dated}## Status"))
    bare.commit(GIT_COMMITTER_DATE="2024-03-04T12:00:00Z")
    bare.add("docs/adr/0001-queues.md", "\nMore.\n")
    bare.commit()
    assert ask(bare, lambda index: {note.date for note in index.documents.all_notes(with_inferred=True)}) == {expected}
