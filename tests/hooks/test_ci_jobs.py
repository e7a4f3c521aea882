"""The scripts of action.yml and of the GitLab job in docs/ci.md, run as those services run them."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from backlog_memory.install import edits
from backlog_memory.install.registry import HOOKS
from tests import fakes
from tests.install.tools import needs
from tests.scratch import BIN, CHECKOUT, Scratch
from tests.steps import change, code, rewrite

STEPS = yaml.safe_load((CHECKOUT / "action.yml").read_text("utf-8"))["runs"]["steps"]
(GITLAB,) = re.findall(r"(?s)```yaml\n(# \.gitlab-ci\.yml.*?)```", (CHECKOUT / "docs/ci.md").read_text("utf-8"))
(GITLAB_SCRIPT,) = yaml.safe_load(GITLAB)["memory"]["script"]
PULL = {"base": "main", "head": "topic"}
ZEROS, GONE = "0" * 40, "1" * 40
CLONES = {"full": [], "shallow": ["--depth=1"], "partial": ["--filter=blob:none"]}

# The branch, its earlier tip, and the leaks that are news. `fork` is reachable only as a pull request.
EVENTS = {
    "pull request": ("fork", None, ["first", "second"]),
    "push": ("topic", "topic~2", ["second"]),
    "clean push": ("topic", "topic~1", []),
    "new branch": ("topic", ZEROS, ["first", "second"]),
    "forced push": ("topic", GONE, ["first", "second"]),
    "forced default branch": ("main", "dropped", ["later"]),
    "first push": ("main", ZEROS, ["later", "old"]),
}
# Each event in the clone that is the default in CI, and the other clones where they differ from it.
CASES = [
    *((event, "shallow") for event in EVENTS),
    *((event, clone) for event in ("pull request", "new branch", "first push") for clone in ("full", "partial")),
]


def leak_and_tidy(repo, name):
    repo.write(f"backlog/memory/{name}.md", fakes.token(len(name) + ord(name[0])))
    repo.commit()
    repo.remove(f"backlog/memory/{name}.md")
    repo.commit()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("ci") / "server")
    for setting in ("allowFilter", "allowAnySHA1InWant"):
        repo.git("config", f"uploadpack.{setting}", "true")
    repo.write("backlog/memory/task-1.md", "A note.\n")
    leak_and_tidy(repo, "old")
    repo.git(
        "update-ref", "refs/dropped", repo.git("commit-tree", "-p", "HEAD", "-m", "x", "HEAD^{tree}").stdout.strip()
    )
    repo.git("switch", "-qc", "topic")
    leak_and_tidy(repo, "first")
    leak_and_tidy(repo, "second")
    repo.git("switch", "-q", "main")
    repo.add("backlog/memory/task-1.md", "Another.\n")
    leak_and_tidy(repo, "later")
    repo.git("switch", "-q", "--detach")
    repo.git("merge", "-q", "--no-edit", "topic")
    repo.git("update-ref", "refs/fork", "HEAD")
    return repo


def commit_id(server, name):
    return name if name in (ZEROS, GONE) else server.git("rev-parse", name).stdout.strip()


def checkout(server, folder, branch, clone):
    """One commit, detached, with no other branch."""
    folder.mkdir()
    repo = Scratch(folder)
    repo.git("init", "-q")
    repo.git("remote", "add", "origin", server.root.as_uri())
    repo.git("fetch", "-q", *CLONES[clone], "origin", commit_id(server, branch))
    repo.git("checkout", "-q", "FETCH_HEAD")
    return repo


def run_action(repo, context, steps=STEPS[1:], **variables):
    context = {"steps.install.outputs.program": str(BIN / "backlog-memory")} | context
    for step in (step for step in steps if "if" not in step or context.get("inputs.review") == "true"):
        output = repo.root.parent / f"{step['id']}.output"
        output.write_text("")
        values = {name: context.get(value.strip("${} "), "") for name, value in step["env"].items()}
        command = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"])
        done = repo.run(*command, status=None, CI="true", GITHUB_OUTPUT=str(output), **values, **variables)
        if done.returncode:
            break
        for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return done


def assert_finds(done, leaks):
    assert sorted(re.findall(r"memory/(\w+)\.md:1: .* Fingerprint: ", done.stdout)) == leaks, done.said
    assert done.returncode == int(bool(leaks)) and "Scanned" in done.stderr


@pytest.mark.parametrize(("event", "clone"), CASES)
def test_the_action_scans_what_the_event_brings(server, tmp_path, event, clone):
    branch, before, leaks = EVENTS[event]
    context = {"github.event.repository.default_branch": "main"}
    if before:
        context["github.event.before"] = commit_id(server, before)
    else:
        context["github.event.pull_request.base.sha"] = commit_id(server, "main")
        context["github.event.pull_request.head.sha"] = commit_id(server, "topic")
    done = run_action(checkout(server, tmp_path / "job", branch, clone), context, GITHUB_REF=f"refs/heads/{branch}")
    assert_finds(done, leaks)
    assert done.stdout.count("::error file=") == len(leaks)


@pytest.mark.parametrize(("event", "clone"), CASES)
def test_the_gitlab_job_scans_what_the_event_brings(server, tmp_path, event, clone):
    branch, before, leaks = EVENTS[event]
    variables = {"CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": commit_id(server, before or ZEROS)}
    if before:
        variables["CI_COMMIT_BRANCH"] = branch
    else:
        branch = "topic"
        variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = commit_id(server, "topic~4")
    repo = checkout(server, tmp_path / "job", branch, clone)
    command = ("bash", "-eo", "pipefail", "-c", GITLAB_SCRIPT)
    assert_finds(repo.run(*command, status=None, CI_COMMIT_SHA=commit_id(server, branch), **variables), leaks)


def test_the_action_installs_itself_and_writes_sarif_of_what_is_still_in_the_files(server, tmp_path):
    repo = checkout(server, tmp_path / "job", "topic", "shallow")
    repo.write("venv.py", "raise SystemExit('code from the pull request ran')")
    repo.write("backlog/memory/kept.md", fakes.token())
    inputs = {"inputs.python": sys.executable, "inputs.range": "HEAD~2..HEAD", "inputs.sarif": "out/a b.sarif"}
    assert_finds(
        run_action(repo, inputs, STEPS, RUNNER_TEMP=str(tmp_path), GITHUB_ACTION_PATH=str(CHECKOUT)), ["second"]
    )
    (result,) = json.loads(repo.read("out/a b.sarif"))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "backlog/memory/kept.md"}


def test_the_gitlab_job_leaves_out_the_targets_commits_in_a_merged_result(server, tmp_path):
    names = {
        "CI_COMMIT_SHA": "fork",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": "topic~4",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "main",
    }
    variables = {name: commit_id(server, branch) for name, branch in names.items()}
    repo = checkout(server, tmp_path / "job", "fork", "shallow")
    done = repo.run("bash", "-eo", "pipefail", "-c", GITLAB_SCRIPT, status=None, CI="true", **variables)
    assert_finds(done, ["first", "second"])


def test_the_gitlab_jobs_start_no_pipeline_of_their_own():
    assert [job.keys() & {"rules", "only"} for job in yaml.safe_load(GITLAB).values()] == [set(), set()]


def test_a_scan_that_fails_leaves_no_sarif(server, tmp_path):
    repo = checkout(server, tmp_path / "job", "topic", "full")
    repo.settings("pii: perhaps\n")
    assert run_action(repo, {"inputs.range": "HEAD~..HEAD", "inputs.sarif": "out.sarif"}).returncode == 1
    assert not repo.exists("out.sarif")


@pytest.fixture(scope="module")
def undoing(tmp_path_factory):
    """A branch that rewrites the lines of a constraint, which is some commits behind its base."""
    repo = Scratch.create(tmp_path_factory.mktemp("review") / "server")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    change(repo, "Bound the queue\n\nConstraint: The broker takes 64 channels", {"queue.py": code("queue", 5)})
    for number in range(3):
        change(repo, "Go on", {"other.py": code(f"other{number}", 1)})
    repo.git("switch", "-qc", "topic")
    rewrite(repo, "Lift the bound", {"queue.py": "unbounded = open_all(channels)\n"})
    return repo


def test_the_action_reviews_in_a_shallow_clone_and_does_not_fail(undoing, tmp_path):
    pull = {f"github.event.pull_request.{end}.sha": commit_id(undoing, at) for end, at in PULL.items()}
    repo, summary = checkout(undoing, tmp_path / "job", "topic", "shallow"), tmp_path / "summary.md"
    done = run_action(repo, pull | {"inputs.review": "true"}, GITHUB_STEP_SUMMARY=str(summary))
    assert done.returncode == 0 and re.match(r"::notice file=queue.py,line=1,.*64 channels", done.stdout)
    assert "64 channels" in summary.read_text("utf-8")


def test_the_review_says_what_a_clone_that_stays_shallow_hides(undoing, tmp_path):
    repo, summary = checkout(undoing, tmp_path / "job", "topic", "shallow"), tmp_path / "summary.md"
    repo.git("fetch", "-q", "--depth=2", "origin", commit_id(undoing, "topic"))
    context = {"inputs.review": "true", "steps.commits.outputs.range": "HEAD~1..HEAD"}
    done = run_action(repo, context, STEPS[-1:], GITHUB_STEP_SUMMARY=str(summary))
    assert done.returncode == 0 and "shallow clone" in done.stdout and "shallow clone" in summary.read_text("utf-8")


def test_the_gitlab_job_reviews_a_merge_request(undoing, tmp_path):
    repo = checkout(undoing, tmp_path / "job", "topic", "shallow")
    variables = {"CI_COMMIT_SHA": "topic", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "main"}
    variables = {name: commit_id(undoing, branch) for name, branch in variables.items()}
    (script,) = yaml.safe_load(GITLAB)["memory-review"]["script"]
    assert "64 channels" in repo.run("bash", "-eo", "pipefail", "-c", script, **variables).stdout
    assert "64 channels" in repo.read("memory-review.md")


def test_the_gitlab_job_fits_its_schema(bare):
    bare.write(".gitlab-ci.yml", GITLAB)
    bare.run("check-jsonschema", "--builtin-schema", "gitlab-ci", ".gitlab-ci.yml")


def test_actionlint_passes_the_documented_workflows_and_our_own(bare):
    needs("actionlint")
    documented = re.findall(r"(?s)```yaml\n(# \.github/workflows/.*?)```", (CHECKOUT / "docs/ci.md").read_text("utf-8"))
    bare.write("action/action.yml", (CHECKOUT / "action.yml").read_bytes())
    for number, text in enumerate([*documented, (CHECKOUT / ".github/workflows/tests.yml").read_text("utf-8")]):
        # As a local action, so that its inputs are checked too.
        bare.write(f".github/workflows/{number}.yml", text.replace("OWNER/backlog-memory@main", "./action"))
    assert len(documented) == 2 and bare.run("actionlint").said == ""


def test_autoupdate_pins_the_readmes_entry_to_a_commit(bare):
    (entry,) = re.findall(r"(?s)```yaml\n(repos:.*?)```", (CHECKOUT / "README.md").read_text("utf-8"))
    bare.write(".pre-commit-hooks.yaml", (CHECKOUT / ".pre-commit-hooks.yaml").read_bytes())
    bare.write(".pre-commit-config.yaml", entry.replace("URL", bare.root.as_uri()))
    bare.commit()
    assert "WARNING" not in bare.run("pre-commit", "autoupdate", "--freeze", "--repo", bare.root.as_uri()).said
    assert bare.git("rev-parse", "HEAD").stdout.strip() in bare.read(".pre-commit-config.yaml")
    assert "mutable" not in bare.run("pre-commit", "validate-config", ".pre-commit-config.yaml").said


def test_shellcheck_passes_the_jobs_and_the_blocks_that_hooks_get(bare):
    needs("shellcheck")
    scripts = [f"#!/bin/bash\n{script}" for script in (GITLAB_SCRIPT, *(step["run"] for step in STEPS))]
    scripts += [edits.SHEBANG + edits.local_block(hook, switch="HUSKY", with_lfs=True) for hook in HOOKS]
    scripts += [edits.SHEBANG + edits.tracked_block(hook) for hook in HOOKS]
    for number, script in enumerate(scripts):
        bare.write(f"{number}.sh", script)
    bare.run("shellcheck", *(path.name for path in Path(bare.root).glob("*.sh")))
