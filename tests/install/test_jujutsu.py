"""Jujutsu runs no hooks, so its repositories are healthy only with the CI job."""

import shutil

import pytest

from tests import fakes
from tests.install.tools import needs
from tests.scratch import ACTIVE

JOBS = {
    ".github/workflows/memory.yml": "steps:\n  - uses: team/backlog-memory@0123abc\n",
    ".gitlab-ci.yml": "memory:\n  script: backlog-memory scan --range $START..HEAD\n",
}


@pytest.fixture
def colocated(repo):
    repo.start()
    repo.write(".jj/.gitignore", "/*\n")
    return repo


def test_the_real_jj_commits_a_secret_and_doctor_has_said_so(repo):
    needs("jj")
    repo.start()
    repo.env = repo.env | {"JJ_CONFIG": str(repo.root.parent / "jj.toml"), "XDG_CONFIG_HOME": str(repo.root.parent)}
    repo.run("jj", "git", "init", "--colocate")
    assert repo.json("doctor", status=1)["checks"][0]["result"] == "failed"
    repo.add(ACTIVE, f"- {fakes.token()}\n")
    repo.run("jj", "commit", "-m", "leak")
    assert fakes.token() in repo.committed(ACTIVE)


def test_init_append_and_doctor_ask_for_the_job(colocated):
    colocated.write(".github/workflows/later.yml", "# backlog-memory scan, one day\n")
    (problem,) = colocated.json("doctor", status=1)["problems"]
    assert "Jujutsu" in problem["message"] and "CI job" in problem["remedy"]
    assert all("Jujutsu" in colocated.cli(*command).stderr for command in (["init"], ["append", "A note."]))


@pytest.mark.parametrize("path", JOBS)
def test_with_the_job_it_is_a_notice(colocated, path):
    colocated.write(path, JOBS[path])
    (notice,) = colocated.json("doctor")["notices"]
    assert "Jujutsu" in notice and path in notice and colocated.cli("append", "A note.").stderr == ""


def test_a_workspace_without_a_git_folder_is_named_too(colocated):
    shutil.rmtree(colocated.root / ".git")
    assert "Jujutsu" in colocated.cli("doctor", status=1).stdout


def test_a_git_clone_inside_a_workspace_is_not_one(repo):
    repo.write("../.jj/.gitignore", "/*\n")
    assert "Jujutsu" not in repo.cli("doctor").stdout
