"""Whole scans of a repository, their reports, and allowing what one found. No report tells anything of a value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from backlog_memory import __version__
from backlog_memory.backlog.project import Project, known_projects, registered_backlogs, without_backlog
from backlog_memory.base import console
from backlog_memory.base.console import annotation, runnable
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import decode
from backlog_memory.gate import policy, scope
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import MESSAGE, Hit, Scope
from backlog_memory.git.repo import Repo, require_repo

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
    return _joined(_of_commits(group, scope.EVERYTHING, with_former, Gate) for group in _by_repository(projects))


def of_range(repo: Repo, projects: list[Project], text: str, *, with_former: bool, gate_for: GateFor = Gate) -> Scan:
    own = [project for project in projects if project.top == repo.root]
    for other in sorted({project.top for project in projects} - {repo.root}):
        console.remark(
            f"warning: The backlog in {other} is a submodule or a link, with commits of its own. Scan a range there."
        )
    return _of_commits(own or [without_backlog(repo)], scope.revisions_of(repo, text), with_former, gate_for)


def of_push(repo: Repo, remote: str, lines: str, gate_for: GateFor) -> list[Hit]:
    sent = scope.read_push(repo, remote, lines)
    # The branch that is checked out may lack a backlog that the pushed one has.
    former = {*registered_backlogs(repo), *(scope.backlogs_in(repo, sent.revisions) if sent.revisions else ())}
    return scope.in_push(Scope(known_projects(repo) or [without_backlog(repo)], gate_for, former), sent)


def _of_commits(projects: list[Project], revisions: Sequence[str], with_former: bool, gate_for: GateFor) -> Scan:
    repo = require_repo(projects[0].repo)
    commits = scope.count_commits(repo, revisions)
    former = {*scope.backlogs_in(repo, revisions), *registered_backlogs(repo)} if with_former else set()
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


def describe_hit(hit: Hit) -> str:
    return f"{'a secret' if hit.finding.category == 'secret' else 'personal data'} ({hit.finding.kind})"


def advice(hit: Hit) -> str:
    rotate = " Rotate it if it was shared." if hit.finding.category == "secret" else ""
    if hit.path == MESSAGE:
        return f"Reword commit {hit.commit[:10]} (git rebase -i).{rotate}" if hit.commit else rotate.strip()
    rewrite = f" and rewrite commit {hit.commit[:10]} (git rebase -i)" if hit.commit else ""
    return f"Run `backlog-memory redact`{rewrite}.{rotate}"


def hit_message(hit: Hit) -> str:
    return f"{'' if hit.blocks else 'warning: '}{describe_hit(hit)}. {advice(hit)}"


def as_line(hit: Hit) -> str:
    return f"{hit.path}:{hit.finding.line}: {hit_message(hit)}"


def _in_full(hit: Hit) -> str:
    return f"{as_line(hit)} Fingerprint: {hit.fingerprint}"


def as_text(hits: list[Hit]) -> str:
    return runnable("\n".join(map(_in_full, hits)))


def as_json(hits: list[Hit]) -> list[dict[str, Any]]:
    return [_json_row(hit) for hit in hits]


def _json_row(hit: Hit) -> dict[str, Any]:
    found = hit.finding
    row = {
        "path": hit.path,
        "line": found.line,
        "class": found.category,
        "kind": found.kind,
        "fingerprint": hit.fingerprint,
    }
    return row | {"commit": hit.commit} if hit.commit else row


def as_github(hits: list[Hit]) -> str:
    return "\n".join(map(_annotation, hits))


def _annotation(hit: Hit) -> str:
    """Write a finding as a workflow command. The log shows only its message, so that names the place again."""
    place = {} if hit.path == MESSAGE else {"file": hit.path, "line": hit.finding.line}
    return annotation(_level(hit), _in_full(hit), **place, title=hit.finding.kind)


def as_sarif(hits: list[Hit]) -> dict[str, Any]:
    rules = [_sarif_rule(hit) for _, hit in sorted({hit.finding.kind: hit for hit in hits}.items())]
    driver = {"name": "backlog-memory", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_sarif_result(hit) for hit in hits]}],
    }


def _sarif_rule(hit: Hit) -> dict[str, Any]:
    return {
        "id": hit.finding.kind,
        "shortDescription": {"text": f"Found {describe_hit(hit)}"},
        "fullDescription": {"text": f"A backlog, a decision record or a commit message holds {describe_hit(hit)}."},
        "help": {"text": "Rotate a secret that was shared, then take the value out with `backlog-memory redact`."},
    }


def _sarif_result(hit: Hit) -> dict[str, Any]:
    line = hit.finding.line
    # One character, since the true end would give the value's length away.
    region = {"startLine": line, "startColumn": hit.column, "endLine": line, "endColumn": hit.column + 1}
    place = {"artifactLocation": {"uri": quote(hit.path, errors="replace")}, "region": region}
    return {
        "ruleId": hit.finding.kind,
        "level": _level(hit),
        "message": {"text": f"{hit_message(hit)} Fingerprint: {hit.fingerprint}"},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"place/v1": hit.fingerprint},
    }


def _level(hit: Hit) -> str:
    return "error" if hit.blocks else "warning"
