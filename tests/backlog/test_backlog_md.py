"""With the real Backlog.md CLI."""

import os
import shutil

import pytest

from tests.scratch import ACTIVE, ARCHIVED


@pytest.fixture
def project(bare):
    if not shutil.which("backlog"):
        pytest.skip("the Backlog.md CLI is not installed; `make test` installs it where npm exists")
    shutil.rmtree(bare.backlog)
    bare.run("backlog", "init", "demo", "--defaults", "--integration-mode", "none")
    bare.cli("init")
    bare.run("backlog", "config", "set", "remoteOperations", "false")  # this also rewrites our callback
    bare.run("backlog", "task", "create", "Größe: it's $(here)", "-d", "Why.")
    bare.commit()
    return bare


def test_the_callback_makes_and_moves_the_memory_at_once(project):
    project.run("backlog", "task", "edit", "1", "-s", "In Progress")
    assert project.json("view")["title"] == "Größe: it's $(here)"
    project.run("backlog", "task", "edit", "1", "-s", "Done")
    assert project.exists(ARCHIVED)
    project.run("backlog", "task", "complete", "1")
    project.commit()
    assert (project.memories(), project.json("init")) == (["archive/task-1.md"], [])


def test_the_callback_is_silent_for_a_teammate_without_us(project):
    clone = project.clone("teammate")
    path = os.pathsep.join(
        folder for folder in clone.env["PATH"].split(os.pathsep) if not shutil.which("backlog-memory", path=folder)
    )
    assert "fail" not in clone.run("backlog", "task", "edit", "1", "-s", "In Progress", PATH=path).said.lower()
    assert not clone.exists(ACTIVE)


def test_auto_commit(project):
    project.run("backlog", "config", "set", "autoCommit", "true")
    project.commit()
    project.run("backlog", "task", "edit", "1", "-s", "In Progress")
    assert project.status() == [f"?? {ACTIVE}"]
    project.git("commit", "-q", "--allow-empty", "-m", "next")
    assert (project.memories(), project.status()) == (["task-1.md"], [])


def test_demote_promote_and_archive(project):
    project.cli("append", "1", "Keep me.")
    project.run("backlog", "task", "demote", "1")
    project.run("backlog", "task", "create", "Takes the free id", "-s", "In Progress")
    project.commit()
    assert project.memories() == ["draft-1.md", "task-1.md"] and "Keep me." not in project.read(ACTIVE)
    project.run("backlog", "draft", "promote", "1")
    project.run("backlog", "task", "archive", "2")
    project.commit()
    assert "Keep me." in project.committed("backlog/memory/archive/task-2.md")


def test_two_branches_that_made_different_tasks_with_one_id(project):
    clone = project.clone("other")
    for place, title in ((project, "Ours"), (clone, "Theirs")):
        place.run("backlog", "task", "create", title, "-s", "In Progress")
        place.cli("append", "2", f"Note of {title}.")
        place.commit()
    assert "two different tasks" in project.git("pull", "--no-rebase", str(clone.root), "main", status=1).said
    assert "two tasks have the id task-2" in project.cli("resolve").said
    project.commit()
    project.run("backlog", "doctor", "--fix", "--yes", status=None)
    project.commit()
    assert project.memories() == ["task-2.md", "task-3.md"]
    for viewed in (project.json("view", "2"), project.json("view", "3")):
        assert str(viewed).count("Note of") == str(viewed).count(f"Note of {viewed['title']}.") == 1
