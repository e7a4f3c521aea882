"""The journal and the trash: whose they are, and where they are kept."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import fakes
from tests.scratch import ACTIVE, BIN, CONFIG, Scratch, memory_text


@pytest.fixture
def side(repo):
    repo.start()
    repo.git("worktree", "add", "-q", "../side")
    side = Scratch(repo.root.parent / "side")
    side.cli("append", "1", "Only next door.")
    return side


@pytest.mark.parametrize("command", [["clear", "1", "--confirm"], ["restore", "1", "--forget"]])
def test_one_worktree_never_drops_anothers_journal(repo, side, command):
    repo.cli(*command)
    side.git("reset", "-q", "--hard")
    assert side.json("restore", "1")["recovered"] == 1


def test_another_worktrees_trash_is_not_brought_into_this_one(repo, side):
    for worktree in (repo, side):
        worktree.cli("delete", "1", "--confirm")
    repo.cli("restore", "1")
    assert "First note." in repo.read(ACTIVE) and "Only next door." not in repo.read(ACTIVE)


def test_the_notes_of_a_deleted_worktree_can_be_restored(repo, side):
    shutil.rmtree(side.root)
    assert repo.json("restore", "1")["recovered"] == 1


def test_trash_whose_name_says_no_worktree_is_anyones(repo):
    repo.start(2)
    repo.task(1, "In Progress")
    (journal,) = (repo.root / ".git/backlog-memory").glob("*/journal.jsonl")
    repo.write(journal.parent / "trash/task-1+removed+1+0a1b2c3d.md", memory_text(body="## Notes\n\n- Kept.\n"))
    repo.cli("restore", "1")
    assert "Kept." in repo.read(ACTIVE)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_backlog_that_moves_keeps_its_journal_trash_and_facts(repo, recorded):
    repo.start(1)
    repo.start(2)
    repo.cli("append", "1", "Wiped.")
    repo.cli("append", "2", "Trashed.")
    repo.cli("delete", "2", "--confirm")
    repo.cli("fact", "store", "port", "8080")
    repo.git("checkout", "-q", ACTIVE)
    for owner in [] if recorded else (repo.root / ".git/backlog-memory").glob("*/owner"):
        owner.unlink()
    (repo.root / "app").mkdir()
    repo.backlog.rename(repo.root / "app/.backlog")
    for number, note in (("1", "Wiped."), ("2", "Trashed.")):
        repo.cli("restore", number)
        assert note in repo.cli("view", number).stdout
    assert repo.json("fact", "retrieve", "port")["value"] == 8080


@pytest.mark.parametrize("first_is_gone", [False, True])
def test_another_project_does_not_inherit_state(repo, first_is_gone):
    repo.start()
    repo.cli("fact", "store", "port", "8080")
    repo.write("app/backlog/config.yml", CONFIG.replace("demo", "other") if first_is_gone else CONFIG)
    if first_is_gone:
        shutil.rmtree(repo.backlog)
    assert repo.json("fact", "retrieve", "port", cwd="app", status=1)["status"] == "not_found"


def sandboxed(repo, *arguments):
    """With `.git` mounted read-only, as an agent's sandbox has it."""
    script = 'mount --bind .git .git && mount -o remount,ro,bind .git && exec "$@"'
    return repo.run("unshare", "-rm", "sh", "-c", script, "sh", str(BIN / "backlog-memory"), *arguments)


def can_mount():
    probe = ["unshare", "-rm", "mount", "--bind", os.devnull, os.devnull]
    return bool(shutil.which("unshare")) and subprocess.run(probe, capture_output=True).returncode == 0


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace")
def test_appends_in_and_out_of_a_read_only_git_folder_exclude_each_other_and_are_journalled(repo):
    repo.start()
    with ThreadPoolExecutor(8) as pool:
        writers = [Scratch.cli, sandboxed] * 8
        list(pool.map(lambda at: writers[at](repo, "append", "1", f"Note {at}."), range(16)))
    assert [repo.read(ACTIVE).count(f"Note {at}.") for at in range(16)] == [1] * 16
    assert repo.status() == [f" M {ACTIVE}"]
    repo.git("reset", "-q", "--hard")
    assert repo.json("restore", "1")["recovered"] == 16


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace")
def test_the_latest_fact_wins_in_and_out_of_a_read_only_git_folder(repo):
    for value, writer in enumerate([Scratch.cli, sandboxed, Scratch.cli]):
        writer(repo, "fact", "store", "port", str(value))
        for reader in (Scratch.cli, sandboxed):
            assert f"Value: {value}" in reader(repo, "fact", "retrieve", "port").stdout
    assert repo.status() == []


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace")
@pytest.mark.parametrize(
    ("command", "is_warned"), [("sync", False), ("cleanup", False), ("clear 1 --confirm", True), ("redact", True)]
)
def test_upkeep_of_a_read_only_git_folder_never_fails_a_command(repo, command, is_warned):
    repo.settings("retention_days: 0.0000001\npii: warn\n")
    repo.start()
    repo.cli("append", "1", f"Ask {fakes.address()}")
    assert ("read-only" in sandboxed(repo, *command.split()).stderr) == is_warned
