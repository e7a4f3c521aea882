"""One scan of a repository: as files, staged changes, commits or a push. And allowing what a scan found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project, without_backlog
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import decode
from backlog_memory.gate import policy, push, ranges, scope
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Hit, Scope
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.install import backlogs

GateFor = Callable[[Project], Gate]

LAST_SCAN = "last-scan"

_FINGERPRINT = regex(r"[0-9a-f]{32}")


class Scan(NamedTuple):
    hits: list[Hit]
    folders: list[str]  # the backlogs that it covered
    files: int  # in commits, each version counts
    commits: int | None = None


def of_paths(project: Project | None, paths: Iterable[str]) -> Scan:
    files, gate, hits = scope.expand(paths), Gate(project), []
    for file in console.progress(files, "Scanning"):
        name, text = scope.display(file.absolute(), project.top if project else Path.cwd()), decode(file.read_bytes())
        hits += scope.hits_in(gate, name, text, gate.findings(text))
    return Scan(hits, [], len(files))


def of_files(projects: list[Project]) -> Scan:
    return _joined(_scan(each, scope.in_work_tree(each, each.files())) for each in _scopes(projects))


def of_staged(projects: list[Project]) -> Scan:
    return _joined(_scan(each, scope.in_index(each)) for each in _scopes(projects))


def of_history(projects: list[Project], *, with_former: bool) -> Scan:
    """Scan every commit. `with_former` adds the backlogs that only the commits have."""
    return _joined(_of_commits(group, ranges.EVERYTHING, with_former, Gate) for group in _by_repository(projects))


def of_range(repo: Repo, projects: list[Project], text: str, *, with_former: bool, gate_for: GateFor = Gate) -> Scan:
    own = [project for project in projects if project.top == repo.root]
    for other in sorted({project.top for project in projects} - {repo.root}):
        console.remark(
            f"warning: The backlog in {other} is a submodule or a link, with commits of its own. Scan a range there."
        )
    return _of_commits(own or [without_backlog(repo)], ranges.revisions_of(repo, text), with_former, gate_for)


def of_push(repo: Repo, remote: str, lines: str, gate_for: GateFor) -> list[Hit]:
    sent = push.read(repo, remote, lines)
    # The branch that is checked out may lack a backlog that the pushed one has.
    former = {*backlogs.registered(repo), *(ranges.backlogs_in(repo, sent.revisions) if sent.revisions else ())}
    return scope.in_push(Scope(backlogs.known(repo) or [without_backlog(repo)], gate_for, former), sent)


def _of_commits(projects: list[Project], revisions: Sequence[str], with_former: bool, gate_for: GateFor) -> Scan:
    repo = require_repo(projects[0].repo)
    commits = ranges.count(repo, revisions)
    former = {*ranges.backlogs_in(repo, revisions), *backlogs.registered(repo)} if with_former else set()
    covered = Scope(projects, gate_for, former)
    return _scan(covered, scope.in_commits(covered, revisions))._replace(commits=commits)


def _by_repository(projects: list[Project]) -> list[list[Project]]:
    return [[one for one in projects if one.top == top] for top in dict.fromkeys(one.top for one in projects)]


def _scopes(projects: list[Project]) -> list[Scope]:
    return list(map(Scope, _by_repository(projects)))


def _scan(covered: Scope, hits: list[Hit]) -> Scan:
    return Scan(hits, [folder or "./" for folder in covered.backlogs], covered.files_read)


def _joined(parts: Iterable[Scan]) -> Scan:
    scans = list(parts)
    counts = [scan.commits for scan in scans if scan.commits is not None]
    return Scan(
        [hit for scan in scans for hit in scan.hits],
        [folder for scan in scans for folder in scan.folders],
        sum(scan.files for scan in scans),
        sum(counts) if counts else None,
    )


def remember(repo: Repo | None, hits: list[Hit]) -> None:
    """Keep each value's hash in the git folder, for an `allow` of a file that it would not know to look in."""
    if repo and hits:
        with suppress(OSError):  # as where `.git` is read-only
            rows = "".join(f"{hit.fingerprint} {hit.finding.fingerprint}\n" for hit in hits)
            write_atomic(repo.worktree_state / LAST_SCAN, rows.encode(), 0o600, durable=False)


def allow(project: Project, fingerprint: str, reason: str) -> bool:
    """Permit the value that a report names, whichever clone made the report. False if it was permitted already."""
    fingerprint = fingerprint.strip().lower()
    if not _FINGERPRINT.fullmatch(fingerprint):
        raise UsageError("That is not a fingerprint. `backlog-memory scan` prints one with each finding.")
    if not reason.strip():
        raise UsageError("The reason is empty. Say why this value is harmless, for whoever reviews the change.")
    Gate(project).check(reason)
    # An earlier release printed the value's hash itself, as the library still gives it.
    digest = next((pair[1] for pair in _known_findings(project, fingerprint) if fingerprint in pair), None)
    if digest is None:
        raise NotFoundError(
            "No finding here has that fingerprint. Fetch the commit that was scanned, or run `backlog-memory scan` "
            "in this clone and take the fingerprint from there."
        )
    return policy.allow(project, digest, reason)


def _known_findings(project: Project, fingerprint: str) -> Iterator[tuple[str, str]]:
    """Yield the fingerprint and the value's hash of each finding that may be meant, allowed already or not."""
    repo = project.repo
    if repo:
        rows = read_text(repo.worktree_state / LAST_SCAN).splitlines()
        yield from ((place, digest) for place, _, digest in (row.partition(" ") for row in rows))
    covered = Scope([project], Gate.allowing_nothing)
    if repo and (commit := repo.commit_id(fingerprint[: scope.COMMIT_DIGITS])):
        hits = scope.in_commits(covered, [f"{commit}^!"])
    else:
        hits = scope.in_work_tree(covered, covered.files()) + (scope.in_index(covered) if repo else [])
    yield from ((hit.fingerprint, hit.finding.fingerprint) for hit in hits)
