"""husky and lefthook, which regenerate git's hook files."""

import json
import os
import shutil

import pytest

from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.install import hook_tools
from backlog_memory.install.registry import LEFTHOOK_EXTENSION
from tests.install.tools import (
    LEFTHOOK_CONFIG,
    MARK,
    TOOLS,
    add_remote,
    adopt,
    assert_commit_is_gated,
    leak,
    needs,
    worktree,
)
from tests.scratch import ACTIVE, ARCHIVED


@pytest.fixture(params=["husky", "lefthook"])
def manager(request):
    needs(request.param)
    return request.param


def test_init_is_repeatable_and_uninstall_undoes_it_from_any_clone(bare, manager):
    for path, text in TOOLS[manager].files.items():
        bare.write(path, text)
    bare.commit()
    before = bare.git("rev-parse", "HEAD").stdout.strip()
    bare.run(*TOOLS[manager].install)
    bare.cli("init")
    assert bare.json("init") == []
    bare.commit("--no-verify")
    for repo in (bare.clone("teammate"), bare):
        repo.cli("uninstall")
        assert repo.git("diff", "--stat", before).stdout == ""
    assert "backlog-memory" not in bare.commit().said


def test_a_teammate_who_has_not_installed_us_is_not_stopped(bare, manager):
    repo = adopt(bare, manager).clone("teammate")
    folders = repo.env["PATH"].split(os.pathsep)
    repo.env = repo.env | {"PATH": os.pathsep.join(f for f in folders if not shutil.which("backlog-memory", path=f))}
    repo.run(*TOOLS[manager].install)
    repo.add(ACTIVE, "- By hand.\n")
    assert MARK in repo.commit().said
    repo.git("push", "-q", "origin", "HEAD:refs/heads/side")
    assert not repo.exists(".git/backlog-memory")


def test_with_wire_false_a_clone_is_checked_and_not_wired(bare, manager):
    bare.settings("wire: false\n")
    repo = adopt(bare, manager).clone("teammate")
    repo.run(*TOOLS[manager].install)
    assert_commit_is_gated(repo)
    assert not repo.exists(".git/backlog-memory/run-hook")


def test_each_hook_runs_once_and_the_managers_own_switch_turns_it_off(bare, manager):
    adopt(bare, manager)
    assert leak(bare, status=1).said.count("github-token") == 1
    bare.git("commit", "-qm", "off", **{manager.upper(): "0"})


def test_a_branch_from_before_init_is_gated_too(bare, manager):
    for path, text in TOOLS[manager].files.items():
        bare.write(path, text)
    bare.write(ACTIVE, "# Task Memory: task-1\n")
    bare.commit()
    assert_commit_is_gated(worktree(adopt(bare, manager), start="HEAD~"))


def test_doctor_proves_the_gate_after_the_hooks_were_regenerated_and_runs_no_other_hook(bare, manager):
    job = "touch ran"
    files = (
        {".husky/pre-commit": job} if manager == "husky" else {"lefthook.yml": LEFTHOOK_CONFIG + f"    - run: {job}\n"}
    )
    adopt(bare, manager, files).run(*TOOLS[manager].install)
    assert bare.json("doctor")["problems"] == [] and not bare.exists("ran")
    assert bare.cli("append", "A note.").stderr == ""


def test_a_manager_that_came_after_us_is_noticed(repo, manager):
    repo.start()
    for path, text in TOOLS[manager].files.items():
        repo.write(path, text)
    repo.run(*TOOLS[manager].install)
    assert any("hook manager" in problem["message"] for problem in repo.json("doctor", status=1)["problems"])
    repo.cli("init")
    repo.commit()
    assert repo.json("doctor")["status"] == "healthy"


def test_lint_staged_formats_a_memory_that_moves_and_keeps_its_unstaged_edit(bare):
    needs("husky")
    files = {".lintstagedrc.json": json.dumps({"*.md": "sed -i.bak s/colour/color/"}), ".gitignore": "*.bak\n"}
    adopt(bare, "husky", TOOLS["husky"].files | files)
    bare.replace(ACTIVE, "## Key Decisions\n", "## Key Decisions\n\n- The colour.\n")
    bare.task(1, "Done")
    bare.git("add", "-A")
    bare.add(ACTIVE, "\n- Unstaged.\n")
    bare.git("commit", "-qm", "done")
    assert "The color." in bare.committed(ARCHIVED) and "Unstaged." not in bare.committed(ARCHIVED)
    assert "Unstaged." in bare.read(ARCHIVED)


def test_uninstall_clears_the_hooks_that_a_husky_worktree_was_given(bare):
    side = worktree(adopt(bare, "husky"))
    assert side.exists(".husky/_/pre-commit")
    assert bare.cli("uninstall").stderr == "Commit the changed files.\n"
    assert bare.git("status", "--porcelain").stdout and not side.exists(".husky/_/pre-commit")


def test_husky_in_a_folder_of_its_own(bare):
    needs("husky")
    bare.run("husky", "web/hooks")
    bare.cli("init")
    bare.start()
    bare.run("husky", "web/hooks")
    assert_commit_is_gated(bare)


def test_inside_lefthooks_stash_a_move_waits_and_strands_no_edit(bare):
    adopt(bare, "lefthook").run("lefthook", "install")
    bare.add(ACTIVE, "- Staged.\n")
    bare.task(1, "Done")
    bare.git("add", "-A")
    bare.add(ACTIVE, "- Unstaged.\n")
    bare.git("commit", "-qm", "done")
    assert bare.status() == [f" M {ACTIVE}"] and "Unstaged." in bare.read(ACTIVE)
    bare.commit()
    assert "Unstaged." in bare.committed(ARCHIVED)


def test_a_lefthook_job_that_restages_files_never_misses_a_moved_memory(bare):
    config = "pre-commit:\n  parallel: true\n  jobs:\n    - {run: 'ls {staged_files}', stage_fixed: true}\n"
    adopt(bare, "lefthook", {"lefthook.yml": config}).start(2)
    bare.run("lefthook", "install")
    for number in (1, 2):  # the first runs as lefthook's job, and puts our block back for the second
        bare.cli("append", str(number), "Last note.")
        bare.task(number, "Done")
        bare.commit()
    assert (bare.memories(), bare.status()) == (["archive/task-1.md", "archive/task-2.md"], [])


def test_lefthook_scans_a_push_in_which_it_sees_no_changed_file(bare):
    add_remote(adopt(bare, "lefthook"))
    bare.git("branch", "-q", "--set-upstream-to", "origin/main")
    bare.git("switch", "-qc", "side")
    leak(bare, "--no-verify")
    bare.git("switch", "-q", "main")
    bare.run("lefthook", "install")
    assert "github-token" in bare.git("push", "origin", "side", status=1).said


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.yml", "# extends: [old.yml]\r\npre-commit:\r\n  parallel: true\r\n"),
        ("lefthook.yml", "extends:\n  # Ours.\n  - team.yml\nsource_dir: tools/hooks\n"),
        (".lefthook.yaml", "extends: [team.yml]  # Ours.\n"),
        ("lefthook.yml", "extends: [ ]\n"),
        ("lefthook.toml", "[pre-commit]\nparallel = true\n"),
        ("lefthook.toml", 'extends = [\n  "team.yml",\n]\n'),
        (".config/lefthook.json", '{\n  "colors": false\n}\n'),
        ("lefthook.json", '{"extends": ["team.yml"]}'),
        ("lefthook.jsonc", "// Ours.\n{}\n"),
    ],
)
def test_lefthook_reads_us_from_each_form_of_its_config(bare, name, text):
    needs("lefthook")
    bare.write("team.yml", "prepare-commit-msg:\n  jobs: [{run: 'true'}]\n")
    bare.write(name, text)
    bare.cli("init")
    merged = json.loads(bare.run("lefthook", "dump", "--format", "json").stdout)
    assert bare.exists(f"{merged.get('source_dir', '.lefthook')}/pre-push/{next(iter(merged['pre-push']['scripts']))}")
    assert ("prepare-commit-msg" in merged) == ("team.yml" in text)
    assert hook_tools.without_extension(read_text(bare.root / name)) == text.replace("\r\n", "\n")


@pytest.mark.parametrize("text", ["extends: team.yml\n", "{pre-commit: {}}\n"])
def test_a_lefthook_config_that_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(RefusedError, match=LEFTHOOK_EXTENSION):
        hook_tools.with_extension(text, "lefthook.yml")
