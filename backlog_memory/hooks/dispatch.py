"""`backlog-memory hook NAME ...`, which git and hook runners call and people do not."""

from pathlib import Path

from backlog_memory.base.errors import UsageError
from backlog_memory.git.repo import find_repo, require_repo

_GIT_HOOKS = ("pre-commit", "post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-push")


def run(name: str = "", *arguments: str) -> int:
    if name == "merge":
        from backlog_memory.hooks import driver

        return driver.run(*arguments)
    repo = require_repo(find_repo(Path.cwd().resolve()))
    if name == "entry":
        from backlog_memory.hooks import entry

        return entry.run(repo, arguments[0] if arguments else "all")
    if name not in _GIT_HOOKS:
        raise UsageError("`hook` is for git to call. `backlog-memory init` installs the hooks.")
    from backlog_memory.hooks import git_hooks, watch

    watch.record(repo)
    status: int = getattr(git_hooks, name.replace("-", "_"))(repo, *arguments)
    return status
