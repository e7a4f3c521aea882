"""Everyday commands, the library's classes, and bad input."""

import json
import os
import re
import shutil
import sys

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import backlog_memory
from backlog_memory import CleanupManager, LifecycleManager, TaskMemoryStore, health_check
from backlog_memory.base import clock
from tests import fakes
from tests.scratch import ACTIVE, ARCHIVED, memory_text


def texts(viewed, name):
    return [entry["text"] for section in viewed["sections"] if section["name"] == name for entry in section["entries"]]


def test_append_and_view(bare):
    bare.task(1, "In Progress")
    ref = bare.json("append", "TASK-001", "--section", "key decisions", "-", stdin="Two\nlines")["ref"]
    bare.cli("append", "--- dashes")
    bare.cli("append", "--section", "Risks", "--", "--force")
    bare.cli("append", "Polling", "--result", "rejected", "--reason", "Slow.")
    viewed = bare.json("view", cwd="backlog/tasks")
    assert (viewed["task_id"], viewed["title"], viewed["state"]) == ("task-1", "Job 1", "active")
    assert viewed["sections"][1]["entries"][0]["ref"] == ref
    assert [texts(viewed, name)[0][19:] for name in ("Key Decisions", "Notes", "Risks")] == [
        "Two\nlines",
        "--- dashes",
        "--force",
    ]
    assert texts(viewed, "Approaches Tried") == ["### Approach: Polling\n**Result**: ❌ Rejected\n**Reason**: Slow."]
    assert bare.cli("view").stdout == bare.read(ACTIVE)


def test_the_branch_names_the_task_and_a_finished_one_is_written_in_the_archive(bare):
    for number, status in ((1, "Done"), (2, "In Progress"), (12, "In Progress")):
        bare.task(number, status)
    assert "task-2, task-12" in bare.cli("append", "x", status=2).said
    for branch, task_id in (("fix/TASK-1-more", "task-1"), ("12-limits", "task-12")):
        bare.git("switch", "-qc", branch)
        assert bare.json("append", "x")["ref"].startswith(f"{task_id}#")
    assert bare.exists(ARCHIVED)


def test_templates(bare):
    bare.settings("label_templates: {Spike: research-task}\n")
    bare.write("backlog/memory/templates/mine.md", "# Task Memory: {task_id}\n\n## Plan\n\nFill {this} in.\n")
    bare.write("templates/memory/shared-template.md", "{title}\n")
    bare.task(1, "In Progress", "Use {task_id}", extra="labels: [spike]\n")
    assert {row["name"] for row in bare.json("templates")} == {
        "default",
        "research-task",
        "feature",
        "bugfix",
        "mine",
        "shared",
    }
    bare.cli("create", "1")
    assert "## Hypotheses" in bare.read(ACTIVE) and "**Task**: Use {task_id}" in bare.read(ACTIVE)
    bare.cli("clear", "1", "--confirm", "--template", "mine")
    assert bare.read(ACTIVE) == "# Task Memory: task-1\n\n## Plan\n\nFill {this} in.\n"
    assert bare.json("context")["taskMemory"] == []


@pytest.mark.parametrize("form", ["jsonl", "json", "yaml", "markdown"])
def test_export_then_import_adds_each_entry_once(bare, form):
    bare.start(note="Über\n## inner")
    bare.task(2, "In Progress")
    bare.write("out", bare.cli("export", "1", "--format", form).stdout)
    for _ in range(2):
        bare.cli("import", "2", "--from-file", "out")
    assert texts(bare.json("view", "2"), "Notes") == texts(bare.json("view", "1"), "Notes")
    assert [row["task_id"] for row in yaml.safe_load(bare.cli("export", "--format", "yaml").stdout)] == [
        "task-1",
        "task-2",
    ]
    assert json.loads(bare.cli("export").stdout.splitlines()[0]) == {"task_id": "task-1", "memory": bare.read(ACTIVE)}


def test_edit_passes_the_gate_and_keeps_notes_appended_meanwhile(bare):
    bare.start()
    bare.script("editor", '#!/bin/sh\nbacklog-memory append Meanwhile.\necho "- $TYPED" >>"$1"\n')
    bare.cli("edit", VISUAL="./editor", TYPED="Typed.")
    assert "Typed." in bare.read(ACTIVE) and "Meanwhile." in bare.read(ACTIVE)
    assert "Your edit is kept" in bare.cli("edit", VISUAL="./editor", TYPED=fakes.token(), status=1).said
    assert fakes.token() not in bare.read(ACTIVE)


def test_cleanup_goes_by_the_stamp(bare):
    for number, status in ((1, "In Progress"), (2, "In Progress"), (3, "Done")):
        bare.task(number, status)
        bare.write(
            f"backlog/memory/{'archive/' * (status == 'Done')}task-{number}.md",
            memory_text(number, updated=clock.iso() if number == 2 else "2025-01-01 10:00"),
        )
    os.utime(bare.root / "backlog/memory/task-2.md", (0, 0))
    expected = {"archived": ["task-1"], "deleted": ["task-3"]}
    assert bare.json(
        "cleanup", "--archive-older-than", "30", "--delete-archived-older-than", "30", "--dry-run"
    ) == expected | {"dry_run": True}
    assert CleanupManager(bare.backlog).cleanup(30, 30) == expected | {"dry_run": False}
    assert bare.json("sync") == [] and [row["task_id"] for row in bare.json("list", "--archived")] == ["task-1"]
    bare.cli("restore", "3")
    assert bare.exists("backlog/memory/archive/task-3.md")


def test_the_library_on_a_bare_folder(tmp_path):
    store = TaskMemoryStore(tmp_path / "backlog")
    assert store.create("task-10") == store.memory_dir / "task-10.md"
    store.append("task-9", "Noted.", section="Key Decisions")
    with pytest.raises(FileExistsError):
        store.create("TASK-010")
    store.archive("task-9")
    assert (store.list_active(), store.list_archived(), "Noted." in store.read("9")) == (["task-10"], ["task-9"], True)
    for missing in (
        lambda: store.read("task-1"),
        lambda: store.archive("task-1"),
        lambda: store.restore("task-1"),
        lambda: store.delete("task-9"),
    ):
        with pytest.raises(FileNotFoundError):
            missing()
    store.delete("task-9", archived=True)
    store.restore("task-9")
    assert store.list_active() == ["task-9", "task-10"] and health_check(tmp_path / "backlog")["status"] == "healthy"
    (store.memory_dir / "task-9.md").write_text("Edited.")
    assert store.read("task-9") == "Edited."


def test_events_on_a_bare_folder(tmp_path):
    manager, store, old = LifecycleManager(tmp_path), TaskMemoryStore(tmp_path), "To Do"
    for new, expected in [
        ("In Progress", (1, 0)),
        ("Done", (0, 1)),
        ("In Progress", (1, 0)),
        ("To Do", (1, 0)),
        ("Archived", (0, 0)),
    ]:
        manager.on_state_change("task-1", old, old := new)
        assert (len(store.list_active()), len(store.list_archived())) == expected


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        (["view", "9"], 1, "no task task-9"),
        (["append", "9", "x"], 1, "no task task-9"),
        (["sync", "9"], 1, "no task task-9"),
        (["append", "../../x-1", "x"], 2, "not a task id"),
        (["append", "1", " "], 2, "empty"),
        (["append", "task-1"], 2, "note is missing"),
        (["append", "1", "x", "--supersedes", "task-1#0"], 1, "No note has that ref"),
        (["create", "2", "--template", "nope"], 1, "no template"),
        (["create", "1"], 1, "exists already"),
        (["delete", "1"], 1, "--confirm"),
        (["import", "1", "--from-file", "nope"], 1, "no file"),
        (["context", "--builder", "nope"], 2, "no builder"),
        (["learn", "rule", "x", "--set", "forbid=("], 2, "regular expression"),
        (["why", "nowhere.py"], 1, "There is no nowhere.py"),
        (["notes", "nowhere.py"], 1, "There is no nowhere.py"),
        (["-C"], 2, "needs a folder"),
        (["veiw"], 2, "Did you mean `view`"),
        (["list", "--nope"], 2, "--help"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(repo, command, status, cause):
    repo.task(2, "To Do")
    repo.start()
    done = repo.cli(*command, status=status)
    assert cause in done.stderr and done.said.count("\n") == 1 and repo.status() == []


def test_no_git_no_backlog_and_broken_settings(bare):
    bare.task(1, "In Progress")
    bare.settings("stamp: perhaps\n")
    for command in (["append", "1", "x"], ["init"], ["sync"]):
        assert "`stamp` must be" in bare.cli(*command, status=1).said
    assert not bare.exists(ACTIVE) and not bare.exists(".git/hooks/pre-commit")
    bare.settings("")
    shutil.rmtree(bare.root / ".git")
    assert "git init" in bare.cli("init", status=1).said
    bare.cli("append", "Works without git.")
    shutil.rmtree(bare.backlog)
    assert "backlog init" in bare.cli("list", status=1).said
    assert bare.run(sys.executable, "-m", "backlog_memory", "--version").stdout.split() == [
        "backlog-memory",
        backlog_memory.__version__,
    ]


def test_bash_completion(bare):
    script = (
        bare.cli("completion", "bash").stdout
        + '\nCOMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _backlog_memory; echo "${COMPREPLY[*]}"'
    )
    for line, expected in [
        ("x app", "append"),
        ("x fact st", "store"),
        ("x init --agent co", "codex copilot"),
        ("x scan --st", "--staged"),
    ]:
        assert bare.run("bash", "-c", script, LINE=line).stdout.strip() == expected


def test_stats_and_metrics(bare):
    bare.start()
    bare.task(2, "In Progress")
    bare.cli("sync")
    stats = bare.json("stats")
    assert (stats["active_memories"], stats["entries"], stats["share_with_entries"]) == (2, 1, 0.5)
    assert re.search(r"1 █+\n$", bare.cli("stats").stdout)
    for _ in range(2):
        bare.cli("view", "1")
    families = text_string_to_metric_families(bare.cli("metrics").stdout)
    samples = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert samples["task_memory_operations_total", "read"] == samples["task_memory_read_duration_seconds_count",] == 2
    assert (samples["task_memory_active_memories",], samples["task_memory_archived_memories",]) == (2, 0)


def test_doctor_names_each_problem_and_fixes_the_safe_ones(repo):
    repo.start()
    repo.cli("init", "--agent", "claude")
    assert repo.json("doctor")["problems"] == []
    repo.write(ARCHIVED, memory_text(body="## Notes\n\n- A second copy.\n"))
    repo.remove(".git/hooks/pre-push")
    repo.git("config", "--unset", "merge.backlog-memory.driver")
    repo.write("backlog/memory/task-5.md", memory_text(5, f"- {fakes.token()}\n"))
    repo.write("backlog/memory/knowledge/bad.md", "---\nkind: nope\n---\n")
    repo.replace("CLAUDE.md", "@backlog/", "@elsewhere/")
    unsafe = {"orphan", "finding", "unreadable", "agent"}
    problems = repo.json("doctor", status=1)["problems"]
    assert {problem["kind"] for problem in problems} == unsafe | {"duplicate", "hooks", "driver"} and all(
        problem["remedy"] for problem in problems
    )
    assert {problem["kind"] for problem in repo.json("doctor", "--fix", status=1)["problems"]} == unsafe
    assert "A second copy." in repo.read(ACTIVE) and "First note." in repo.read(ACTIVE)


def test_shard_and_back(repo):
    for number in (1, 250):
        repo.start(number)
    repo.cli("shard")
    repo.task(250, "Done")
    repo.task(1234, "In Progress")
    repo.commit()
    assert repo.memories() == ["00/task-1.md", "12/task-1234.md", "archive/02/task-250.md"]
    repo.write(ACTIVE, memory_text(body="## Notes\n\n- From an older branch.\n"))
    assert len(repo.json("search", "first", "--all")) == 2
    repo.cli("shard", "--undo")
    repo.commit()
    assert repo.memories() == ["archive/task-250.md", "task-1.md", "task-1234.md"]
    assert "older branch" in repo.read(ACTIVE) and "First note." in repo.read(ACTIVE)
