"""Our own git hooks, which run outside any hook runner's stash."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from backlog_memory.agents.background import keep_context_file_current
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project, known_projects, own_projects, registered_backlogs, without_backlog
from backlog_memory.base import console
from backlog_memory.base.errors import UserError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.text import counted, some_of
from backlog_memory.gate import scans
from backlog_memory.gate.scope import in_message
from backlog_memory.git.repo import Change, Repo
from backlog_memory.hooks.checks import Checks, gate_for, only_warning, scope_for
from backlog_memory.install import clone, registry
from backlog_memory.lifecycle import commit, misfiled
from backlog_memory.lifecycle.reconcile import Action
from backlog_memory.lifecycle.unmerged import rescue
from backlog_memory.memory import layout, rules

_HANDS_OFF = ("rebase", "cherry-pick", "bisect")
_OUTCOMES = {
    "archive": "archived",
    "restore": "active again",
    "remove": "removed",
    "rename": "renamed",
    "merge": "merged",
    "update": "mended",
}


def _projects(repo: Repo, changes: list[Change]) -> list[Project]:
    if not registry.is_installed(repo):  # a hook manager calls us, and the team has set `wire: false`
        return own_projects(repo)
    projects = known_projects(repo, changes)
    if not {project.location for project in projects} <= {*registered_backlogs(repo)}:
        with only_warning("registering a new backlog"):
            clone.register(repo, (project.location for project in projects), clone.new_edits(repo))
    return projects


def _is_wanted(repo: Repo, project: Project) -> bool:
    """Tell whether hooks may move memories. `wire: false` holds only for hooks that installed themselves."""
    return project.settings.wire or (registry.is_installed(repo) and not registry.uses_runner(repo))


def pre_commit(repo: Repo) -> int:
    parts = registry.active_parts(repo) - registry.skipped_parts()
    changes = repo.staged() if parts else []
    projects = _projects(repo, changes) if parts else []
    checks = Checks()
    with ExitStack() as meanwhile:
        if parts & {"lifecycle", "stamp"} and repo.commits_real_index() and not _would_upset_lefthook(repo, changes):
            if _sync_all(repo, projects, changes, parts):
                meanwhile.callback(_record_tree, repo, repo.begin("write-tree"))
            changes = repo.staged()
        checks.staged(repo, projects, changes, parts)
    if checks.refusals and registry.uses_runner(repo) and os.environ.get("PRE_COMMIT_RUNNING_LEGACY"):
        # Our entry is next and gives the reasons. The commit stops even if the entry's settings keep it from running.
        checks.refusals = ["backlog-memory: this commit is stopped. The reason follows, under our hook's name."]
    return checks.report()


def _would_upset_lefthook(repo: Repo, changes: list[Change]) -> bool:
    """Tell whether moving a memory now would make lefthook fail.

    We are its job in the one commit after it has dropped our block. Then the moves may have to wait for the next.
    """
    if "BACKLOG_MEMORY_RAN" in os.environ:  # set by the block, which runs before lefthook starts
        return False
    has_memory = any(change.new and "memory/" in change.path for change in changes)
    return has_memory and (registry.lefthook_hides_memory(repo.common_dir) or registry.lefthook_holds_paths(repo.root))


def _sync_all(repo: Repo, projects: list[Project], changes: list[Change], parts: Collection[str]) -> bool:
    """Bring each backlog into step, and tell whether nothing is left for post-commit."""
    carried = 0
    for project in projects:
        with only_warning("moving memories"):
            if _is_wanted(repo, project) and _sync(repo, project, changes, parts):
                carried += 1
    return carried == len(projects)


def _record_tree(repo: Repo, tree_id: Callable[[], str]) -> None:
    with only_warning("recording the commit"):  # so that post-commit need not start Python
        write_atomic(repo.worktree_state / "carried", tree_id().encode(), durable=False)


def _sync(repo: Repo, project: Project, changes: list[Change], parts: Collection[str]) -> bool:
    if "lifecycle" in parts and repo.operation() in ("merge", "cherry-pick"):
        for path, count in rescue(project):
            console.remark(
                f"kept {counted(count, 'entry', 'entries')} of the copy that you deleted, in {project.display(path)}"
            )
    if repo.operation() in _HANDS_OFF:
        return False
    for stray in misfiled.put_back_in_commit(project, repo) if "lifecycle" in parts else ():
        console.remark(f"a merge had carried a note of {stray.task.id} into {stray.place.id}. It is back.")
    actions = commit.before_commit(project, changes, moves="lifecycle" in parts, stamp="stamp" in parts)
    if any(action.action == "create" for action in actions):
        clone.stage_scaffold(project)
    clone.replace_union(project)
    for action in actions:
        usage.record(project, action.action)
        if action.action == "remove":
            console.remark(f"{project.display(action.path)} went to the trash, and stays in git history.")
    keep_context_file_current(project)
    return True


def commit_msg(repo: Repo, file: str) -> int:
    checks = Checks()
    if "scan" in registry.active_parts(repo) - registry.skipped_parts():
        scope = scope_for(repo, _projects(repo, []))
        checks.add_hits(in_message(scope, _as_committed(repo, read_text(Path(file))), repo.parents_to_be()))
    if checks.refusals:
        kept = shlex.quote(Path(file).resolve().as_posix())
        checks.refusals.append(
            f"Your message is kept in {kept}. Take the value out there, or run `backlog-memory redact`. "
            f"Then commit again with it: git commit --edit --file {kept}"
        )
    return checks.report()


def _as_committed(repo: Repo, message: str) -> str:
    """Blank out what git drops from a message that was edited: its comments, and the diff of `commit --verbose`."""
    if os.environ.get("GIT_EDITOR") == ":":  # git's sign that no editor ran, and then every line stays
        return message
    scissors = re.search(r"(?m)^(\S+) -{24} >8 -{24}$", message)
    mark = scissors[1] if scissors else (repo.config("core.commentChar") or "#").replace("auto", "#")
    return re.sub(rf"(?m)^{re.escape(mark)}.*", "", message[: scissors.start()] if scissors else message)


def post_commit(repo: Repo) -> int:
    is_own = not repo.operation() and not repo.commit_id("HEAD^2")
    return _defer(repo, repo.between("HEAD"), own=is_own)


def post_checkout(repo: Repo, old: str, new: str) -> int:
    return _defer(repo, repo.between(old, new), own=False, quiet=repo.operation() in _HANDS_OFF)


def post_rewrite(repo: Repo, old: str, new: str) -> int:
    return _defer(repo, repo.between(old, new), own=False, may_be_eager=True)


def post_merge(repo: Repo, squash: str) -> int:
    changes = repo.staged() if squash == "1" else repo.between(repo.commit_id("ORIG_HEAD") or repo.empty_tree(), "HEAD")
    return _defer(repo, changes, own=False, may_be_eager=True)


def _defer(repo: Repo, changes: list[Change], *, own: bool, quiet: bool = False, may_be_eager: bool = False) -> int:
    if "lifecycle" not in registry.active_parts(repo) or (not own and "lifecycle" in registry.skipped_parts()):
        return 0
    for project in _projects(repo, changes):
        with only_warning("looking for memories to move"):
            if _is_wanted(repo, project):
                eager = project.settings.eager and not own and (may_be_eager or repo.operation() is None)
                actions = commit.defer(project, changes, own=own, eager=eager)
                if not (own or quiet):
                    _report(actions, misfiled.schedule(project), eager=eager)
                keep_context_file_current(project)
    return 0


def _report(actions: list[Action], strays: list[misfiled.Misfiled], *, eager: bool) -> None:
    for owner, other in dict.fromkeys((stray.task.id, stray.place.id) for stray in strays):
        console.remark(f"git carried a note of {owner} into the memory of {other}. Your next commit puts it back.")
    told = [f"{action.task_id} {_OUTCOMES[action.action]}" for action in actions if action.action in _OUTCOMES]
    if told:
        when = "Moved in the work tree." if eager else "The files move in your next commit."
        console.remark(f"{some_of(told, 5)}. {when}")


def pre_push(repo: Repo, remote: str = "", *_url: str) -> int:
    lines = sys.stdin.buffer.read().decode("utf-8", "replace")
    checks = Checks()
    if "scan" in registry.active_parts(repo) - registry.skipped_parts():
        checks.add_hits(scans.of_push(repo, remote, lines, gate_for))
    return checks.report()


BY_NAME: dict[str, Callable[..., int]] = {
    "pre-commit": pre_commit,
    "commit-msg": commit_msg,
    "post-commit": post_commit,
    "post-checkout": post_checkout,
    "post-merge": post_merge,
    "post-rewrite": post_rewrite,
    "pre-push": pre_push,
}


def mend_hooks(repo: Repo) -> None:
    with only_warning("refreshing the hooks"):
        if clone.needs_refresh(repo):
            clone.install_from_hook(repo)
    _record_unwatched(repo)


def _record_unwatched(repo: Repo) -> None:
    """Let `run-hook` pass a commit of code without Python, until the knowledge or the settings change.

    The script summed those files before we read them, so any later change voids the record. After the sum come the
    folders of decision records that the settings name, which the script has to watch itself.
    """
    checksum, path = os.environ.get("BACKLOG_MEMORY_CHECKSUM"), repo.worktree_state / "unwatched"
    # What cannot be read goes unrecorded, and so each commit comes to Python and is told of it.
    with suppress(UserError, OSError):
        if checksum and checksum != read_text(path).partition("\n")[0]:
            projects = known_projects(repo) or [without_backlog(repo)]
            folders = (f"{one.root_prefix}{folder}/" for one in projects for folder in one.settings.decision_folders)
            if not any(map(_watches_code, projects)):
                write_atomic(path, "\n".join([checksum, *folders, ""]).encode(), durable=False)


def _watches_code(project: Project) -> bool:
    if project.settings.scan_paths:
        return True
    if not project.tree.names(layout.KNOWLEDGE):
        return False
    return rules.watches_code(project)
