"""Finding a backlog, and reading tasks and settings as people save them."""

import random

import pytest
import yaml

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import find_project
from backlog_memory.backlog.settings import parse_settings
from backlog_memory.backlog.tasks import Workflow, parse_task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import decode, encode
from tests.scratch import CONFIG


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("id: TASK-4\ntitle: Mow\nstatus: Done", ("task-4", "Mow", "Done")),
        ('id: \'task-004\'\ntitle: "Say \\"hi\\""\nstatus: done # at last', ("task-004", 'Say "hi"', "done")),
        (
            "title: [P0] Fix: it's urgent\nstatus: To Do\nassignee:\n  - @ann",
            ("task-9", "[P0] Fix: it's urgent", "To Do"),
        ),
        ("id: task-4.10\ntitle: >-\n  Two\n  lines\nstatus:  In Progress  ", ("task-4.10", "Two lines", "In Progress")),
        ("ID: task-4\nTitle: 'It''s'\nStatus: Done", ("task-4", "It's", "Done")),
        ("id: task-4\ntitle: 2024", ("task-4", "2024", "")),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_task_reads_the_same_however_it_is_saved(head, expected, encoding, newline):
    data = f"---\n{head}\n---\n\nstatus: Wrong\n".replace("\n", newline).encode(encoding)
    task = parse_task("tasks/task-9 - x.md", decode(data))
    assert (task.id, task.title, task.status) == expected
    assert encode(decode(data), like=data) == data


@pytest.mark.parametrize(
    "text", ["", "# Just notes\n", "---\nid: task-9\n", "---\n<<<<<<< a\nstatus: Done\n=======\n>>>>>>> b\n---\n"]
)
def test_a_broken_task_is_unreadable_not_absent(text):
    assert parse_task("tasks/task-9 - x.md", text).readable is False
    assert parse_task("tasks/readme.md", text) is None


def test_the_flat_reader_agrees_with_pyyaml_on_what_pyyaml_writes():
    rng = random.Random(7)
    words = ["a:", "#b", "it's", '"q"', "[x]", "@me", "né", "7", "-", "{}", "back\\slash", "long" * 9, "a,b", "日本"]
    for _ in range(300):
        title, labels = " ".join(rng.choices(words, k=rng.randint(1, 12))), rng.sample(words, 2)
        text = yaml.safe_dump(
            {"title": title, "labels": labels}, allow_unicode=True, default_flow_style=rng.choice([None, False])
        )
        assert frontmatter.read_flat(text) == {"title": title, "labels": labels}, text


@pytest.mark.parametrize(("typed", "key"), [("7", "task-7"), ("TASK-007", "task-7"), ("Plot-3.010", "plot-3.10")])
def test_ids_have_one_key(typed, key):
    assert ids.key_of(ids.qualify(typed, "task")) == key


@pytest.mark.parametrize("typed", ["../task-1", "task-1/../../x", "task-1.md", "", "task-", "task-1\0", "C:task-1"])
def test_an_id_that_could_escape_is_refused(typed):
    with pytest.raises(ValueError, match="not a task id"):
        ids.qualify(typed, "task")


@pytest.mark.parametrize(
    ("statuses", "status", "folder", "state"),
    [
        ([], "Archived", "tasks", "retired"),
        ([], "Done", "archive/tasks", "retired"),
        ([], "In Progress", "archive/tasks", "abandoned"),
        ([], "To Do", "completed", "finished"),
        ([], "won\u2019t do", "tasks", "finished"),
        (["Neu", "Läuft", "Fertig"], "FERTIG", "tasks", "finished"),
        (["Neu", "Läuft", "Fertig"], "Neu", "tasks", "waiting"),
        (["Neu", "Läuft", "Fertig"], "La\u0308uft", "tasks", "started"),
        (["To Do", "Doing", "Done", "Dropped"], "Done", "tasks", "finished"),
        (["In Progress", "Done"], "in-progress", "tasks", "started"),
        (["Idea", "To Do", "Review", "Done"], "To Do", "tasks", "waiting"),
        ([], "In Progress", "drafts", "waiting"),
        ([], "", "tasks", "waiting"),
        ([], "Blocked", "tasks", "unknown"),
    ],
)
def test_the_state_table(statuses, status, folder, state):
    assert Workflow(statuses).state(status, folder) == state


def test_settings_override_status_names():
    settings = parse_settings("statuses:\n\tstarted: [Blocked, Done]\n", "config.yml")
    assert [Workflow([], settings.statuses).state(name) for name in ("blocked", "Done")] == ["started", "started"]


@pytest.mark.parametrize(
    "text", ["stamp: false\npii: off\n", "\ufeffStamp: No # why\r\npii: OFF\r\n", '{stamp: "false", pii: false}']
)
def test_settings_in_any_spelling(text):
    settings = parse_settings(text, "config.yml")
    assert (settings.stamp, settings.pii) == (False, "off")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pii: maybe", "`pii` must be"),
        ("a: [", "not valid YAML"),
        ("patterns: {x: '('}", "`patterns` must be"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &a [1]\nb: [" + "*a, " * 20 + "]", "aliases"),
    ],
)
def test_broken_settings_name_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_settings(text, "config.yml")


@pytest.mark.parametrize(
    "text",
    ["2025-03-24 16:40", "2025-03-24T17:40:00+01:00", "24.03.2025 16:40", "3/24/2025 4:40 PM", "24 March 2025 16:40"],
)
def test_dates_in_any_spelling(text):
    assert clock.iso(clock.parse(text)) == "2025-03-24T16:40:00Z"


@pytest.mark.parametrize("text", ["01/02/2024", "2025-13-01", "soon"])
def test_an_ambiguous_date_is_not_guessed(text):
    assert clock.parse(text) is None


@pytest.mark.parametrize(
    ("files", "start", "expected"),
    [
        ({".backlog/config.yml": CONFIG}, "", "backlog"),
        ({"src/backlog/tasks/send.py": ""}, "src", "backlog"),
        ({"app/.backlog/config.yaml": CONFIG, "app/src/x": ""}, "app/src", "app/.backlog"),
        ({"backlog.config.yml": CONFIG + "backlog_directory: docs/plan\n"}, "", "docs/plan"),
        ({"backlog.config.yml": CONFIG + "backlog_directory: ../outside\n"}, "", "backlog"),
        ({"backlog.config.yml": "backlog_directory: docs/plan\n"}, "", "backlog"),
    ],
)
def test_finding_the_backlog(bare, files, start, expected):
    for path, text in files.items():
        bare.write(path, text)
    assert find_project(bare.root / start).backlog_dir == bare.root / expected


@pytest.mark.parametrize(("second", "is_readable"), [("status: Done", False), ("Status: 'to do'", True)])
def test_two_different_statuses_make_a_task_unreadable(second, is_readable):
    task = parse_task("tasks/task-1 - A.md", f"---\nid: task-1\nstatus: To Do\n{second}\n---\n")
    assert task.readable == is_readable


@pytest.mark.parametrize(
    "name", [".#task-1 - A.md", "._task-1 - A.md", "#task-1 - A.md", "task-1 - A~.md", "task-1 - A_BASE_42.md"]
)
def test_an_editors_copy_is_no_task(bare, name):
    bare.write(f"backlog/tasks/{name}", bare.read(bare.task(1, "In Progress", "A")))
    assert [row["action"] for row in bare.json("sync")] == ["create"]


def test_a_description_is_found_however_late_it_comes(bare):
    path = bare.task(1, "In Progress", body="The point.")
    bare.replace(path, "## Description", "## Criteria\n\n" + "- [ ] One of many\n" * 500 + "\n## Description")
    bare.cli("create", "1")
    assert "The point." in bare.cli("view", "1").stdout
