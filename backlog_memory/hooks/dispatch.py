"""`backlog-memory hook NAME`, which git and the hook runners call, and the merge driver."""

import os
from pathlib import Path

from backlog_memory.backlog.trees import check_size
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.files import is_git_folder
from backlog_memory.base.text import decode, encode
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo, find_repo, require_repo
from backlog_memory.install.registry import HOOKS
from backlog_memory.memory import document
from backlog_memory.memory.merge import belong_together, merge

CONFLICT = 10  # not 1, which is also how Python dies; the configured command tells the two apart

_CLASH = "both sides changed one entry. Choose between the markers, then `git add` the file."
_MISPAIRED = "git paired the memories of two different tasks. `backlog-memory resolve` keeps both, each with its own."


def _merge(base_file: str, our_file: str, their_file: str, marker_size: str, path: str) -> int:
    contents = [Path(name).read_bytes() for name in (base_file, our_file, their_file)]
    check_size(path, max(map(len, contents)))
    base, ours, theirs = map(decode, contents)
    if "/memory/knowledge/" in f"/{path}" or belong_together(base, ours, theirs):
        text, clashes = merge(base, ours, theirs, int(marker_size))
        problem = _CLASH if clashes else ""
    else:
        text = document.as_conflict(ours, theirs, int(marker_size))
        problem = _MISPAIRED
    if problem:
        console.remark(f"{path}: {problem}")
    Path(our_file).write_bytes(encode(text, like=contents[1]))
    return CONFLICT if problem else 0


def run(name: str = "", *arguments: str) -> int:
    if name == "merge":
        return _merge(*arguments)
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
    from backlog_memory.hooks import git_hooks

    git_hooks.mend_hooks(repo)
    return git_hooks.BY_NAME[name](repo, *arguments)


def _named_repo(here: Path) -> Repo:
    """Find the repository that git is working on, which `--git-dir` can name from anywhere.

    For a bare one, the settings and the allowlist come from one of its worktrees.
    """
    repo, named = find_repo(here), os.environ.get("GIT_DIR") or ("." if is_git_folder(here) else "")
    if named:
        git_dir = (here / named).resolve()
        os.environ["GIT_DIR"] = str(git_dir)  # we run git from the top of the work tree
        repo = repo if repo and repo.git_dir == git_dir else Repo(refs.worktree_root(git_dir) or git_dir, git_dir)
    repo = require_repo(repo)
    return next(iter(refs.other_worktrees(repo)), repo) if repo.checkout.is_bare else repo
