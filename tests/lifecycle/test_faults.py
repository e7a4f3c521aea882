"""Parallel writers, crashes, a full disk, links and outsized files, with real processes."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import fakes
from tests.scratch import ACTIVE, ARCHIVED, BIN, Scratch

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals, limits and links")

# Runs the command line, and is killed just before its Nth change to a file or call to git. A git that it has
# started outlives it, and is waited for so that the next step does not meet its lock.
DYING = """
import gc, os, subprocess, sys
from backlog_memory.cli import main
left = int(sys.argv[1])
def audit(event, args):
    global left
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.rename", "os.remove", "subprocess.Popen"):
        left -= 1
        if not left:
            for child in gc.get_objects():
                if isinstance(child, subprocess.Popen) and getattr(child, "pid", None) and child.returncode is None:
                    child.communicate()
            os.kill(os.getpid(), 9)
sys.addaudithook(audit)
sys.exit(main(sys.argv[2:]))
"""


def everything(repo):
    return "".join(path.read_text("utf-8") for path in (repo.backlog / "memory").rglob("task-*.md"))


def after_each_kill(repo, tmp_path, *command):
    for point in range(1, 200):
        copy = Scratch(shutil.copytree(repo.root, tmp_path / f"copy{point}", symlinks=True))
        if copy.run(sys.executable, "-c", DYING, str(point), *command, status=None).returncode != -signal.SIGKILL:
            assert point > 3
            return
        yield copy


def test_200_parallel_appends_while_the_task_is_finished_and_reopened(repo):
    path = repo.start()
    with ThreadPoolExecutor(24) as pool:
        appends = [pool.submit(repo.cli, "append", "1", f"Parallel note {number}.") for number in range(200)]
        turns = 0
        while not appends[-1].done() or turns % 2:
            repo.task(1, "In Progress" if turns % 2 else "Done")
            repo.git("add", path)
            repo.git("commit", "-qm", "flip")
            turns += 1
        assert all(append.result().returncode == 0 for append in appends) and turns > 1
    assert not repo.exists(ARCHIVED)
    assert [repo.read(ACTIVE).count(f"Parallel note {number}.") for number in range(200)] == [1] * 200


def test_kill_during_an_append(repo, tmp_path):
    repo.start()
    for copy in after_each_kill(repo, tmp_path, "append", "1", "Second note."):
        assert copy.read(ACTIVE).endswith(("First note.\n", "Second note.\n"))
        copy.cli("append", "1", "Third note.")
        assert copy.status() == [f" M {ACTIVE}"]


def test_kill_during_a_hook_that_moves_swaps_and_removes(repo, tmp_path):
    for path in [repo.start(number, f"Note of {number}.") for number in (1, 2, 3)][:2]:
        repo.remove(path)
    repo.task(2, "Done", "Job 1", created="2025-01-01 10:01")
    repo.task(1, "In Progress", "Job 2", created="2025-01-01 10:02")
    repo.task(3, "Archived")
    repo.git("add", "-A")
    repo.add("backlog/memory/task-3.md", "- Unstaged.\n")
    for copy in after_each_kill(repo, tmp_path, "hook", "pre-commit"):
        copy.git("commit", "-qm", "again")
        assert (copy.memories(), copy.status()) == (["archive/task-2.md", "task-1.md"], [])
        assert "Note of 2." in copy.read(ACTIVE) and everything(copy).count("Note of") == 2
        copy.cli("restore", "3")
        assert "Unstaged." in everything(copy)


def test_a_full_disk_leaves_the_old_file_whole(repo):
    import resource

    repo.start()
    before = repo.read(ACTIVE)
    done = subprocess.run(
        [BIN / "backlog-memory", "append", "1", "word " * 2000],
        cwd=repo.root,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (done.returncode, done.stderr.count("\n"), repo.read(ACTIVE)) == (
        1,
        1,
        before,
    ) and "free space" in done.stderr
    assert repo.json("doctor")["status"] == "healthy"


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder(repo):
    repo.start()
    (repo.backlog / "memory").chmod(0o555)
    assert "Permission denied" in repo.cli("append", "x", status=1).said
    assert "First note." in repo.cli("view").stdout


def test_restore_brings_back_only_what_was_wiped_before_a_commit(repo):
    repo.start(note="Committed, then deleted.")
    repo.write(ACTIVE, repo.read(ACTIVE).rpartition("\n- ")[0])
    repo.commit()
    repo.cli("append", "Cleared.")
    repo.cli("clear", "1", "--confirm")
    repo.settings("pii: warn\n")
    repo.cli("append", f"Redacted {fakes.address()}")
    repo.cli("redact")
    repo.cli("append", "Wiped.", "--section", "Open Questions")
    repo.git("reset", "-q", "--hard")
    assert [problem["kind"] for problem in repo.json("doctor", status=1)["problems"]] == ["lost"]
    assert [repo.json("restore", "1")["recovered"] for _ in range(2)] == [1, 0]
    assert [
        (note["section"], note["text"][19:])
        for note in repo.json("context")["taskMemory"]
        if note["section"] != "Context"
    ] == [("Open Questions", "Wiped.")]


def test_pruning_spares_text_that_no_commit_holds(repo):
    repo.start(1, "In a commit.")
    repo.start(2)
    repo.cli("append", "2", "In no commit.")
    for number in "12":
        repo.cli("delete", number, "--confirm")
    repo.settings("retention_days: 0.0000001\n")
    repo.cli("cleanup")
    local = "".join(
        path.read_text("utf-8")
        for pattern in ("*/trash/*", "*/journal.jsonl")
        for path in (repo.root / ".git/backlog-memory").glob(pattern)
    )
    assert (local.count("In a commit."), local.count("In no commit.")) == (0, 2)


@pytest.mark.parametrize("link", [ACTIVE, "backlog/memory/archive", "backlog/memory/knowledge", "backlog/memory"])
def test_a_link_never_leads_outside(bare, tmp_path, link):
    outside, private = tmp_path / "outside", "---\nkind: lesson\n---\n# Private\n\n- Private words.\n"
    outside.mkdir()
    (outside / "task-1.md").write_text(private)
    (bare.root / link).parent.mkdir(exist_ok=True)
    (bare.root / link).symlink_to(outside / "task-1.md" if link == ACTIVE else outside)
    bare.task(1, "Done")
    reading = ["view 1", "context 1", "export", "search words --all"]
    writing = ["append 1 x", "sync", "learn lesson x", "redact", "delete 1 --confirm", "doctor --fix"]
    results = {command: bare.cli(*command.split(), status=None) for command in (*reading, *writing)}
    assert [command for command, done in results.items() if done.returncode > 1 or "Private" in done.said] == []
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"task-1.md": private}
    assert "link" in results["learn lesson x" if link.endswith("knowledge") else "append 1 x"].stderr


def test_limits_are_named_and_the_scan_has_none(repo):
    repo.start()
    assert "256 KB" in repo.cli("append", "-", stdin="word " * 60_000, status=1).said
    repo.add(ACTIVE, f"{'filler ' * 760_000}\n{fakes.token()}\n")
    assert all("5 MB" in repo.cli(*command, status=1).said for command in (["view"], ["append", "x"]))
    assert "github-token" in repo.commit(status=1).said


def test_an_edited_note_is_not_lost_and_a_deleted_one_can_be_forgotten(repo):
    repo.start()
    repo.cli("append", "A note with a tpyo in it.")
    repo.replace(ACTIVE, "tpyo", "typo")
    kept = repo.read(ACTIVE)
    repo.cli("append", "Second thoughts.")
    repo.write(ACTIVE, kept)
    assert repo.json("restore", "1", "--forget") == {"forgotten": 1}
    assert (repo.json("restore", "1")["recovered"], repo.json("doctor")["status"]) == (0, "healthy")
