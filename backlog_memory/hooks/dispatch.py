"""`backlog-memory hook NAME ...`, which git and hook runners call and people do not."""

import os
from pathlib import Path

from backlog_memory.base.checkout import is_git_folder
from backlog_memory.base.errors import UsageError
from backlog_memory.git import worktrees
from backlog_memory.git.repo import Repo, find_repo, require_repo
from backlog_memory.install.route import HOOKS


def run(name: str = "", *arguments: str) -> int:
    if name == "merge":
        from backlog_memory.hooks import driver

        return driver.run(*arguments)
    here = Path.cwd().resolve()
    repo = _named_repo(here) if name in ("pre-push", "commit-msg") else require_repo(find_repo(here))
    if name == "entry":
        from backlog_memory.hooks import entry

        return entry.run(repo, arguments[0] if arguments else "all")
    if name == "review":
        from backlog_memory.hooks import review

        return review.run(repo, *arguments)
    if name not in HOOKS:
        raise UsageError("`hook` is for git to call. `backlog-memory init` installs the hooks.")
    from backlog_memory.hooks import git_hooks, upkeep

    upkeep.before(repo)
    status: int = getattr(git_hooks, name.replace("-", "_"))(repo, *arguments)
    return status


def _named_repo(here: Path) -> Repo:
    """Find the repository that git is working on, which `--git-dir` can name from anywhere.

    For a bare one, the settings and the allowlist come from one of its worktrees.
    """
    repo, named = find_repo(here), os.environ.get("GIT_DIR") or ("." if is_git_folder(here) else "")
    if named:
        git_dir = (here / named).resolve()
        os.environ["GIT_DIR"] = str(git_dir)  # we run git from the top of the work tree
        repo = repo if repo and repo.git_dir == git_dir else Repo(worktrees.root_of(git_dir) or git_dir, git_dir)
    repo = require_repo(repo)
    return next(iter(worktrees.others(repo)), repo) if repo.checkout.is_bare else repo
