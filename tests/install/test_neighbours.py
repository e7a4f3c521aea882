"""Git LFS, a hooks folder that repositories share, and layouts other than one plain clone."""

import pytest

from tests import fakes
from tests.install.tools import add_remote, adopt, assert_commit_is_gated, leak, needs, worktree
from tests.scratch import ACTIVE, CONFIG, Scratch


@pytest.mark.parametrize("order", ["lfs, us", "us, lfs", "us, lfs, uninstall", "lfs, lefthook"])
def test_large_files_are_uploaded(bare, order):
    needs("git-lfs")
    bare.git("lfs", "install", "--local", *([] if order.startswith("lfs") else ["--skip-repo"]))
    add_remote(adopt(bare, "lefthook" if "lefthook" in order else "plain"))
    bare.git("lfs", "track", "*.bin")
    bare.write("model.bin", bytes(3000))
    bare.commit()
    if "uninstall" in order:
        bare.cli("uninstall")
    bare.git("push", "-q", "origin", "main")
    assert [path.stat().st_size for path in bare.root.parent.glob("remote.git/lfs/objects/*/*/*")] == [3000]


def test_a_shared_hooks_folder_serves_until_the_last_repository_leaves(bare, tmp_path):
    shared = tmp_path / "shared hooks"
    shared.mkdir()
    other = Scratch.create(tmp_path / "other")
    for repo in (bare, other):
        repo.git("config", "core.hooksPath", str(shared))
        adopt(repo, "plain")
    bare.cli("uninstall")
    leak(bare)
    assert_commit_is_gated(other)
    other.cli("uninstall")
    assert list(shared.iterdir()) == []


def test_pre_commit_finds_the_interpreter_of_our_legacy_script_on_path(bare):
    """On Windows it does so itself, and `/bin/sh` names no file there."""
    from identify.identify import parse_shebang_from_file

    adopt(bare, "pre-commit")
    assert parse_shebang_from_file(str(bare.root / ".git/hooks/pre-commit.legacy")) == ("sh",)


@pytest.fixture
def plan(tmp_path):
    """A backlog that is the top of its own repository."""
    plan = Scratch(tmp_path.resolve() / "plan")
    plan.write("config.yml", CONFIG)
    plan.task(1, "In Progress", base=".")
    plan.git("init", "-q", "-b", "main")
    plan.commit()
    return plan


@pytest.fixture
def project(tmp_path):
    project = Scratch(tmp_path.resolve() / "project")
    project.write("README.md", "A project.\n")
    project.git("init", "-q", "-b", "main")
    return project


@pytest.mark.parametrize("layout", ["submodule", "link"])
def test_a_backlog_in_another_repository_is_guarded_there(project, plan, layout):
    if layout == "submodule":
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(plan.root), "backlog")
        plan = Scratch(project.backlog, project.env)
    else:
        project.backlog.symlink_to(plan.root)
    project.cli("init", *(["--agent", "claude"] if layout == "submodule" else []))
    assert project.cli("append", "1", "Keep `README.md` short.").stderr == ""
    assert "README.md" in project.cli("context").stdout
    plan.task(1, "Done", base=".")
    plan.commit()
    assert project.json("doctor")["status"] == "healthy"
    assert "github-token" in leak(plan, path="memory/archive/task-1.md", status=1).said
    assert len(project.json("scan", status=1)) == 1
    assert "commits of its own" in project.cli("scan", "--range", "HEAD..HEAD", status=1).said
    project.cli("uninstall")
    plan.commit()
    assert not project.exists(".claude")


def test_a_link_inside_the_repository_is_followed(project):
    project.write("planning/config.yml", CONFIG)
    project.task(1, "In Progress", base="planning")
    project.write("web/app.py", "")
    (project.root / "web/backlog").symlink_to("../planning")
    project.cli("init", cwd="web")
    project.commit()
    assert "github-token" in leak(project, path="planning/memory/task-1.md", status=1).said
    project.commit("--no-verify")
    assert len(project.clone("ci").json("scan", "--history", status=1)) == 1


def test_a_link_to_a_folder_outside_git_is_refused_with_that_cause(project, tmp_path):
    Scratch(tmp_path).write("notes/config.yml", CONFIG)
    project.backlog.symlink_to(tmp_path / "notes")
    assert "is a link" in project.cli("init", status=1).said
    assert not (tmp_path / "notes/memory").exists()


@pytest.mark.parametrize("folder", ["project.git", "project/.bare"])
def test_a_bare_repository_with_worktrees(bare, folder):
    bare.task(1, "In Progress")
    bare.commit()
    store = bare.clone(folder, "--bare")
    main = worktree(store, "work")
    if folder.endswith(".bare"):
        store = Scratch(store.root.parent, store.env)
        store.write(".git", "gitdir: ./.bare\n")
    assert "worktrees" in store.cli("init", status=1).said
    main.cli("init")
    main.start()
    assert main.json("doctor")["status"] == "healthy"
    leak(main, "--no-verify")
    assert "github-token" in store.git("push", "origin", "work", status=1).said
    main.cli("allow", main.json("scan", status=1)[0]["fingerprint"], "--reason", "Revoked.")
    store.git("push", "-q", "origin", "work")
    main.add(ACTIVE, f"- {fakes.token(2)}\n")
    main.commit("--no-verify")
    store.git("worktree", "remove", str(main.root))
    assert "github-token" in store.git("push", "origin", "work", status=1).said
