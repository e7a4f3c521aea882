"""What `doctor` says that it proved, and what it only mentions."""

import shutil

import pytest

from tests import fakes
from tests.scratch import ACTIVE, CHECKOUT

OLD_IDEA = "# An old idea\n"


def results(repo, **options):
    return {check["name"]: check["result"] for check in repo.json("doctor", status=None, **options)["checks"]}


def test_each_proof_has_a_line_and_the_gate_comes_first(repo):
    repo.start()
    repo.cli("init", "--agent", "claude")
    *lines, blank, verdict = repo.cli("doctor").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["ok", name] for name in ("gate", "merges", "agents", "secrets", "files")
    ]
    assert "claude" in lines[2] and "1 task and 1 memory" in lines[4]
    assert (blank, verdict) == ("", "healthy: 1 active and 0 archived memories")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("gate", lambda repo: repo.remove(".git/hooks/pre-push")),
        ("merges", lambda repo: repo.git("config", "--unset", "merge.backlog-memory.driver")),
        ("secrets", lambda repo: repo.add(ACTIVE, f"- {fakes.token()}\n")),
        ("files", lambda repo: repo.task(1, "Done")),
    ],
)
def test_a_problem_fails_its_own_check_and_no_other(repo, name, damage):
    repo.start()
    damage(repo)
    assert results(repo) == dict.fromkeys(("gate", "merges", "secrets", "files"), "ok") | {
        "agents": "skipped",
        name: "failed",
    }


def test_what_was_not_tried_is_not_called_proved(bare):
    assert (results(bare)["gate"], results(bare)["merges"]) == ("failed", "skipped")
    bare.settings("wire: false\n")
    assert results(bare)["gate"] == "skipped"
    bare.settings("")
    shutil.rmtree(bare.root / ".git")
    assert results(bare)["gate"] == "skipped"


def test_an_examination_that_stops_proves_nothing_after_that(repo):
    assert "ok" not in results(repo, GIT_CONFIG_COUNT="not a number").values()


def test_a_scanner_that_cannot_run_in_the_hooks_fails_the_gate(repo, tmp_path):
    package = shutil.copytree(CHECKOUT / "backlog_memory", tmp_path / "damaged/backlog_memory")
    (package / "gate/tokens.py").unlink()
    repo.replace(".git/backlog-memory/backlog-memory", "\nif [", f"\nexport PYTHONPATH='{package.parent}'\nif [")
    said = repo.run("sh", "-c", "backlog-memory doctor | cut -c-75").stdout  # without the crash that it quotes
    assert said.startswith("failed  gate") and "did not find a made-up token" in said


def test_a_package_that_has_lost_its_scripts_leaves_the_hooks_whole(repo, tmp_path):
    package = shutil.copytree(CHECKOUT / "backlog_memory", tmp_path / "damaged/backlog_memory")
    scripts = (".git/hooks/pre-commit", ".git/backlog-memory/run-hook", ".git/backlog-memory/backlog-memory")
    before = list(map(repo.read, scripts))
    said = repo.cli("init", status=1, PYTHONPATH=str(package.parent)).stderr
    assert str(package.parent / "hooks") in said and list(map(repo.read, scripts)) == before


@pytest.mark.parametrize("folder", ["tasks", "completed", "archive/tasks"])
def test_an_old_file_that_is_no_task_is_a_notice(repo, folder):
    for number in range(5, 10):
        repo.write(f"backlog/{folder}/task-{number} - Idea.md", OLD_IDEA)
    (notice,) = repo.json("doctor")["notices"]
    assert "5 files" in notice and f"backlog/{folder}/task-5 - Idea.md" in notice and notice.endswith("2 more.")


def test_an_archived_one_may_share_its_id_with_a_task(repo):
    repo.write("backlog/archive/tasks/task-1 - Idea.md", OLD_IDEA)
    repo.start()
    assert len(repo.json("doctor")["notices"]) == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [("task-1 - Idea.md", OLD_IDEA), ("task-2 - Idea.md", "---\nstatus: Done\nstatus: To Do\n---\n")],
    ids=["holds up another task", "a damaged task"],
)
def test_a_file_that_matters_is_still_a_problem(repo, path, text):
    repo.start()
    repo.write(f"backlog/tasks/{path}", text)
    assert ("unreadable", f"backlog/tasks/{path}") in [
        (problem["kind"], problem["path"]) for problem in repo.json("doctor", status=1)["problems"]
    ]
