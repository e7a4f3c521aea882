"""One scan of a repository: every backlog in it, as files, staged changes, commits or a push."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.gate import push, ranges, scope
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Hit, Scope
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.install import backlogs

GateFor = Callable[[Project], Gate]


class Scan(NamedTuple):
    hits: list[Hit]
    folders: list[str]  # the memory folders that it covered
    files: int  # in commits, each version counts
    commits: int | None = None


def of_paths(project: Project | None, paths: Iterable[str]) -> Scan:
    files = [file.absolute() for file in scope.expand(paths)]
    return Scan(scope.in_files(Gate(project), files, project.top if project else Path.cwd()), [], len(files))


def of_files(projects: list[Project], top: Path) -> Scan:
    scopes = _scopes(projects)
    return _result(scopes, (scope.in_work_tree(each, each.files(), top) for each in scopes))


def of_staged(projects: list[Project]) -> Scan:
    scopes = _scopes(projects)
    return _result(scopes, map(scope.in_index, scopes))


def of_history(projects: list[Project], *, with_former: bool) -> Scan:
    """Scan every commit. `with_former` adds the backlogs that only the commits have."""
    repos = {project.top: require_repo(project.repo) for project in projects}
    scans = [
        _of_commits(repo, [each for each in projects if each.top == top], ranges.EVERYTHING, with_former, Gate)
        for top, repo in repos.items()
    ]
    return Scan(
        [hit for scan in scans for hit in scan.hits],
        [folder for scan in scans for folder in scan.folders],
        sum(scan.files for scan in scans),
        sum(scan.commits or 0 for scan in scans),
    )


def of_range(repo: Repo, projects: list[Project], text: str, *, with_former: bool, gate_for: GateFor = Gate) -> Scan:
    own = [project for project in projects if project.top == repo.root]
    for other in sorted({project.top for project in projects} - {repo.root}):
        advice = f"The backlog in {other} is a submodule or a link, with commits of its own. Scan a range there."
        if not own:
            raise RefusedError(advice)
        console.remark(f"warning: {advice}")
    return _of_commits(repo, own, ranges.revisions_of(repo, text), with_former, gate_for)


def of_push(repo: Repo, remote: str, lines: str, gate_for: GateFor) -> list[Hit]:
    sent = push.read(repo, remote, lines)
    # By location, since the branch that is checked out may lack a backlog that the pushed one has.
    locations = {*backlogs.registered(repo), *(project.location for project in backlogs.known(repo))}
    locations |= ranges.backlogs_in(repo, sent.revisions) if sent.revisions else set()
    scopes = _scopes(_at(repo, locations), gate_for)
    return _result(scopes, (scope.in_push(each, sent) for each in scopes)).hits


def _of_commits(
    repo: Repo, projects: list[Project], revisions: Sequence[str], with_former: bool, gate_for: GateFor
) -> Scan:
    commits = ranges.count(repo, revisions)
    former = {*ranges.backlogs_in(repo, revisions), *backlogs.registered(repo)} if with_former else set()
    former -= {project.location for project in projects}
    scopes = _scopes([*projects, *_at(repo, former)], gate_for)
    return _result(scopes, (scope.in_commits(each, revisions) for each in scopes))._replace(commits=commits)


def _at(repo: Repo, locations: set[str]) -> list[Project]:
    return [Project(repo.root / location, repo) for location in sorted(locations)]


def _scopes(projects: list[Project], gate_for: GateFor = Gate) -> list[Scope]:
    return [Scope(project, gate_for(project)) for project in projects]


def _result(scopes: list[Scope], found: Iterable[list[Hit]]) -> Scan:
    hits = dict.fromkeys(hit for hits in found for hit in hits)  # `scan_paths` can make two backlogs cover one file
    return Scan(list(hits), [each.memory for each in scopes], sum(each.files_read for each in scopes))
