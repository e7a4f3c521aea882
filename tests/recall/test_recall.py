"""Search, related tasks, and the remarks on a cited file."""

import pytest

from tests.samples import fill_memory
from tests.scratch import ACTIVE, ARCHIVED, memory_text
from tests.steps import change


def found(repo, *command):
    return [hit["task_id"] for hit in repo.json(*command)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("caches", ["task-1"]),
        ('"token bucket"', ["task-1"]),
        ('"bucket token"', []),
        ("foo.bar()", ["task-2"]),
        ("C++", ["task-2"]),
        ("限流", ["task-2"]),
        ("cafe", ["task-2"]),
        ("caching unheard", ["task-1"]),
        ('NEAR( "* AND ^ -x:', []),
    ],
)
def test_search(bare, query, expected):
    fill_memory(bare, 1, Notes=["Unrelated.", "Caching the token bucket."])
    fill_memory(bare, 2, Notes=["Call foo.bar() from C++ at the café. 使用限流算法。"])
    hits = bare.json("search", query)
    assert [hit["task_id"] for hit in hits] == expected
    assert all(hit["snippet"].endswith(("bucket.", "算法。")) for hit in hits)


def test_the_index_follows_edits_and_survives_damage(bare):
    fill_memory(bare, 1, Notes=["Apples."])
    bare.task(2, "Done", body="Pears, with no memory.")
    assert (found(bare, "search", "apples"), found(bare, "search", "pears", "--all")) == (["task-1"], ["task-2"])
    bare.replace(ACTIVE, "Apples", "Grapes")
    assert (found(bare, "search", "apples"), found(bare, "search", "grapes")) == ([], ["task-1"])
    (index,) = (bare.root / ".git/backlog-memory").glob("*/index.sqlite")
    for damage in (b"not a database" * 99, index.read_bytes()[:5000], b""):
        index.write_bytes(damage)
        assert bare.cli("search", "grapes").said.startswith("task-1")
    bare.cli("archive", "1")
    assert found(bare, "search", "grapes", "--archived") == ["task-1"]


@pytest.mark.parametrize(
    ("status", "path", "scope"),
    [
        ("In Progress", ACTIVE, "active"),
        ("Done", ARCHIVED, "archived"),
        ("Done", ACTIVE, "archived"),  # no hook has moved it yet
        (None, ACTIVE, "active"),
        (None, ARCHIVED, "archived"),
    ],
)
def test_a_memory_is_searched_where_its_task_says_or_else_its_folder(bare, status, path, scope):
    fill_memory(bare, 2, Notes=["Apples too."])
    bare.write(path, memory_text(body="## Notes\n\n- Apples.\n"))
    if status:
        bare.task(1, status)
    active, archived = sorted(found(bare, "search", "apples")), found(bare, "search", "apples", "--archived")
    assert (active, archived) == ((["task-1", "task-2"], []) if scope == "active" else (["task-2"], ["task-1"]))


def test_search_turns_to_finished_work_and_says_so(bare):
    fill_memory(bare, 1, Notes=["Apples."])
    bare.task(2, "Done", body="Apples and pears.")
    active, finished = bare.cli("search", "apples"), bare.cli("search", "pears")
    assert ("task-2" in active.stdout, active.stderr) == (False, "")
    assert finished.stdout.startswith("task-2") and "finished work" in finished.stderr


@pytest.mark.parametrize("query", ["task-105", "TASK-0105", "105"])
def test_an_id_finds_its_task_first(bare, query):
    bare.task(105, "Done", "Limit keys")
    bare.task(108, "Done", body="Builds on task-105.")
    assert found(bare, "search", query, "--all")[0] == "task-105"


def test_an_archived_task_whose_id_was_reused_is_marked(bare):
    bare.task(1, "To Do", "Old pears", folder="archive/tasks")
    bare.task(1, "Done", "New pears")
    marks = {hit["title"]: hit["reused"] for hit in bare.json("search", "pears")}
    assert marks == {"Old pears": True, "New pears": False}


def test_search_finds_a_trailer(bare):
    bare.commit(message="Bound the queue\n\nLimit: the broker allows 64 channels")
    (hit,) = bare.json("search", "channel")
    assert (hit["kind"], hit["title"], hit["snippet"]) == ("commit", "Bound the queue", "the broker allows 64 channels")


@pytest.mark.parametrize(
    ("title", "body"),
    [("Pears", "Other fruit."), ("Job", "word    " * 200 + "pears " + "word " * 200), ("Job", "x" * 900 + ",pears")],
)
def test_a_snippet_holds_the_match(bare, title, body):
    bare.task(1, "Done", title, body=body)
    (hit,) = bare.json("search", "pear", "--all")
    assert "pears" in hit["snippet"].lower() and len(hit["snippet"]) <= 301


def test_related_uses_links_text_labels_and_files(bare):
    bare.task(1, "Done", "Schema work")
    bare.task(2, "Done", "Throttle uploads", body="Rate limiting with a token bucket.")
    bare.task(3, "Done", "Tidy", extra="modified_files: [src/limit.py]\n")
    bare.task(4, "Done", "Polish", extra="labels: [api]\n")
    bare.task(5, "Done", "Colours")
    bare.task(6, "To Do", "Rate limiting, later")
    bare.task(
        7,
        "In Progress",
        "Rate limiting",
        body="See `src/limit.py`.",
        created="2025-06-01",
        extra="labels: [API]\ndependencies: [TASK-001]\n",
    )
    ranked = found(bare, "related")
    assert ranked[0] == "task-1" and set(ranked[1:3]) == {"task-2", "task-3"} and ranked[3:] == ["task-4", "task-5"]


@pytest.mark.parametrize(
    ("change", "message", "remark"),
    [
        ("edit", "Refactor", "possibly stale: `src/a.py` has been rewritten since"),
        ("edit", "task-1: go on", None),
        ("delete", "Tidy", "possibly stale: `src/a.py` is gone"),
        ("rename", "Move", "`src/a.py` is now `src/b.py`"),
        ("rename edit", "Move", "possibly stale: `src/a.py` is now `src/b.py` and has been rewritten since"),
        ("add", "Add a line", None),
        ("", "Nothing", None),
    ],
)
def test_stale_citations(bare, change, message, remark):
    path = "src/a.py"
    bare.write(path, "line\n" * 20)
    bare.commit()
    bare.start(note="See `src/a.py` and `json.loads`.")
    for step in change.split():
        if step == "rename":
            bare.git("mv", path, path := "src/b.py")
        else:
            bare.remove(path) if step == "delete" else bare.write(path, "line\n" * 20 * (step == "add") + "more\n")
        bare.commit(message=message)
    bare.cli("append", "Written afterwards about `src/a.py`.")
    notes = {note["text"][19:22]: note.get("remarks") for note in bare.json("context")["taskMemory"]}
    assert (notes["See"], notes["Wri"]) == (remark and [remark], None)
    assert ("stale" in bare.cli("context").stdout) == ("stale" in (remark or ""))


def test_superseding_a_note_hides_only_that_note(bare):
    fill_memory(bare, 1, Notes=["Use Redis", "Use a timeout for Redis, or the watchdog restarts us"])
    bare.task(2, "Done", body="A.\n\n## Notes\n\nChose pears because they keep. Plums must stay cold in the cellar.")
    change(bare, "task-2: stock up", {"a.py": "pass\n"})
    (pears,) = (note for note in bare.json("why", "a.py")[0]["notes"] if "pears" in note["text"])
    old = [bare.json("view", "1")["sections"][0]["entries"][0]["ref"], pears["ref"]]
    bare.commit(message=f"Move on\n\nSupersedes: {', '.join(old)}")
    assert [hit["snippet"][-11:] for hit in bare.json("search", "redis")] == ["restarts us"]
    assert (found(bare, "search", "plums"), found(bare, "search", "pears")) == (["task-2"], [])
