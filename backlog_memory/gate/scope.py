"""What the gate covers, and scanning that in files, the index, commits and a push. In git, only what is new counts."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog import record_names
from backlog_memory.backlog.discovery import CONFIGS
from backlog_memory.backlog.project import OWN_FOLDER, Project
from backlog_memory.base import console, grouped
from backlog_memory.base.errors import GitError, NotFoundError, RefusedError, UsageError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import decode, encode
from backlog_memory.gate import scanner
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scanner import Finding, fingerprint
from backlog_memory.git import log, refs
from backlog_memory.git.repo import Change, Repo, require_repo

# The first field is the refspec's source as it was typed, such as `main@{2 days ago}` or `:/fix the build`.
_UPDATE = regex(r"(?s)(.+?) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?\n")
_RECENT_BRANCHES = 50

MESSAGE = "commit message"  # stands where a file's path would
COMMIT_DIGITS = 12  # of a fingerprint

_NEVER_COMMITTED = (".git", ".local", ".context.md")
_RECORD_PATHSPECS = (":(glob,icase)**/*adr*/**", ":(glob,icase)**/*decision*/**")
_RECENT_COMMITS = 500

EVERYTHING = ("--all",)

_USUAL_BACKLOG = regex(r"(?is)((?:.*/)?\.?backlog/).*\.md")


class Push(NamedTuple):
    revisions: list[str]  # the commits that the remote lacks, for `git log`; empty if none is pushed
    published: list[str]  # commits that the remote has, whose findings are no news
    trees: dict[str, str]  # a tag can name a tree or a file, and no commit: the remote's ref for each object
    blobs: dict[str, str]


def read_push(repo: Repo, remote: str, lines: str) -> Push:
    lines = f"{lines}\n"
    if _UPDATE.sub("", lines).strip():
        raise GitError("The pre-push hook got input that is not git's. Pass git's own input on to it unchanged.")
    updates = [update for update in _UPDATE.finditer(lines) if update[2].strip("0")]  # all zeros deletes a ref
    sent: dict[str, dict[str, str]] = {"commit": {}, "tree": {}, "blob": {}}
    for update, (target, kind) in zip(updates, _peeled(repo, [update[2] for update in updates]), strict=True):
        if kind not in sent:
            raise GitError(f"This clone cannot read what it would push to {update[3]}. Run `git fsck`.")
        sent[kind][target] = update[3]
    # A forced push may replace a commit that was never fetched. Then more is scanned, not less.
    replaced = {target for target, kind in _peeled(repo, [update[4] for update in updates]) if kind == "commit"}
    branches = _recent_branches(repo, remote)
    excluded = [*sorted(replaced), f"--remotes={remote}"] if branches else sorted(replaced)
    revisions = [*sent["commit"], "--not", *excluded] if sent["commit"] else []
    return Push(revisions, sorted({*replaced, *branches}), sent["tree"], sent["blob"])


def _peeled(repo: Repo, objects: list[str]) -> list[list[str]]:
    """Return, for each object, what its tags lead to and the type of that, which may be `missing`."""
    requests = "".join(f"{name}^{{}}\n" for name in objects).encode()
    answers = repo.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=requests)
    return [answer.split() for answer in answers.splitlines()]


def _recent_branches(repo: Repo, remote: str) -> list[str]:
    if not remote:
        return []
    options = ("--sort=-committerdate", f"--count={_RECENT_BRANCHES}", "--format=%(objectname)")
    return repo.run("for-each-ref", *options, f"refs/remotes/{remote}/").split()


class Hit(NamedTuple):
    """A finding at its place."""

    path: str
    finding: Finding
    column: int
    blocks: bool
    commit: str | None = None

    @property
    def fingerprint(self) -> str:
        """The name that reports give it. It is made of the place alone, so nothing of the value can be guessed from it.

        It opens with the commit's id, which tells `allow` where to look.
        """
        place = fingerprint(f"{self.finding.line}:{self.column}:{self.finding.kind}:{self.path}")
        return ((self.commit or "")[:COMMIT_DIGITS] + place)[: len(place)]


def hits_in(gate: Gate, path: str, text: str, findings: Sequence[Finding], commit: str | None = None) -> list[Hit]:
    """Give a text's findings their places. The path is masked too, since a task's file is named after its title."""
    for finding in findings:
        path = path.replace(text[finding.start : finding.end], scanner.marker(finding))
    path = scanner.replace(path, gate.findings(path, pii=False)) if findings else path
    return [Hit(path, one, one.start - text.rfind("\n", 0, one.start), gate.blocks(one), commit) for one in findings]


class Scope:
    """What the gate covers in one repository: its backlogs, decision records and commit messages, and `scan_paths`.

    Paths are compared without regard to case, since git may spell a folder otherwise than the disk does.
    """

    def __init__(
        self, projects: Sequence[Project], gate_for: Callable[[Project], Gate] = Gate, former: Collection[str] = ()
    ) -> None:
        """The projects are all in one repository. `former` are the folders of backlogs that only commits have."""
        gates = [(project, gate_for(project)) for project in projects]
        self._gates = sorted(gates, key=lambda pair: pair[0].location, reverse=True)  # an inner backlog comes first
        self.repo, self.top = gates[0][0].repo, gates[0][0].top
        self.backlogs = sorted({*former, *(project.location for project, _ in gates if project.has_backlog)})
        self._memories = _folded(f"{location}memory/" for location in {*former, *(one.location for one, _ in gates)})
        named = (f"{one.root_prefix}{folder}/" for one, gate in gates for folder in gate.settings.decision_folders)
        self._folders = _folded([*self.backlogs, *self._memories, *named, f"{OWN_FOLDER}/"])
        self._extras = [(project.matcher(gate.settings.scan_paths), gate) for project, gate in self._gates]
        self._findings_of: dict[tuple[str, str], list[Finding]] = {}
        self.files_read = 0

    @cached_property
    def shared_gate(self) -> Gate:
        return Gate.joined([gate for _, gate in self._gates])

    def gate_of(self, path: str) -> Gate:
        inside = (gate for project, gate in self._gates if path.lower().startswith(project.location.lower()))
        return next(inside, None) or next((gate for matches, gate in self._extras if matches(path)), self.shared_gate)

    def covers(self, path: str) -> bool:
        return path.lower().startswith(self._folders) or bool(record_names.folder_of(path)) or self._is_extra(path)

    def _is_extra(self, path: str) -> bool:
        return any(matches(path) for matches, _ in self._extras)

    @property
    def pathspecs(self) -> list[str]:
        """Pathspecs that select at least what is covered."""
        if "" in self._folders or any(gate.settings.scan_paths for _, gate in self._gates):
            return []
        spellings = dict.fromkeys([*self.backlogs, *self._folders])  # git folds the case of ASCII letters only
        return [*(f":(literal,icase){folder}" for folder in spellings), *_RECORD_PATHSPECS]

    def findings(self, path: str, text: str) -> list[Finding]:
        """Scan a covered file. Tasks and records name people by design, so they are scanned for secrets only."""
        if path.lower().startswith(self._memories) or self._is_extra(path):
            return self.gate_of(path).findings(text)
        is_skipped = _is_binary(text) and not path.lower().endswith(".md")
        return [] if is_skipped else self.gate_of(path).findings(text, pii=False)

    def in_text(self, path: str, text: str) -> list[Hit]:
        self.files_read += 1
        hits = hits_in(self.gate_of(path), path, text, self.findings(path, text))
        return hits + self.in_name(path, but=hits)

    def in_name(self, path: str, commit: str | None = None, *, but: Iterable[Hit] = ()) -> list[Hit]:
        """List the secrets in a file's name, `but` not these again. A task's file keeps the title that it once had."""
        gate, name, known = self.gate_of(path), path.rpartition("/")[2], {hit.finding.fingerprint for hit in but}
        findings = [one for one in gate.findings(name, pii=False) if one.fingerprint not in known]
        return hits_in(gate, path, name, findings, commit)

    def blob_findings(self, path: str, blob: str) -> list[Finding]:
        if (path, blob) not in self._findings_of:  # each merge shows again what its branches brought
            self.files_read += 1
            self._findings_of[path, blob] = self.findings(path, require_repo(self.repo).text(blob))
        return self._findings_of[path, blob]

    def tracked_files(self, *options: str) -> list[Path]:
        listed = require_repo(self.repo).fields("ls-files", "-z", "--cached", *options, "--", *self.pathspecs)
        return list(filter(_is_plain_file, (self.top / path for path in dict.fromkeys(listed) if self.covers(path))))

    def absent_files(self) -> dict[str, str]:
        """Return the blob of each file that a sparse checkout leaves out."""
        listed = self.repo.fields("ls-files", "-zts", "--", *self.pathspecs) if self.repo else ()
        rows = (row.partition("\t") for row in listed)
        skipped = {path: entry.split()[2] for entry, _, path in rows if entry.startswith("S 100") and self.covers(path)}
        return {path: blob for path, blob in skipped.items() if not (self.top / path).exists()}

    def files(self) -> list[Path]:
        found = self.tracked_files("--others", "--exclude-standard") if self.repo else []
        for project, _ in self._gates:
            project.tree.locate("memory/")  # refuses a folder that links elsewhere
            is_folder_of_its_own = project.has_backlog and project.location
            found += _walk(project.backlog_dir if is_folder_of_its_own else project.memory_dir)
        return sorted(set(found))


def _is_binary(text: str) -> bool:
    """Tell an image or an archive from text that holds NULs, as UTF-16 without a byte order mark does."""
    sample = text[:2000].replace("\0", "")
    return "\0" in text and sum(not (char.isprintable() or char.isspace()) for char in sample) * 10 > len(sample)


def _folded(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(folder.lower() for folder in folders)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # an unread folder must never pass for a clean one
            raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name not in _NEVER_COMMITTED)
        files = (Path(parent, name) for name in sorted(names) if name not in _NEVER_COMMITTED)
        yield from filter(_is_plain_file, files)


def expand(paths: Iterable[str]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise NotFoundError(f"There is no file or folder {path}. Check the path.")
        if path.is_symlink():
            raise RefusedError(f"{path} is a symbolic link, which is never followed. Give the path that it points to.")
        found += _walk(path) if path.is_dir() else [path]
    return found


def display(path: Path, top: Path) -> str:
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


def in_work_tree(scope: Scope, files: Sequence[Path]) -> list[Hit]:
    hits = []
    for file in console.progress(files, "Scanning"):
        hits += scope.in_text(display(file, scope.top), decode(file.read_bytes()))
    for path, blob in scope.absent_files().items():
        hits += scope.in_text(path, require_repo(scope.repo).text(blob))
    return hits


def in_changes(
    scope: Scope,
    changes: Iterable[Change],
    parents: Sequence[str],
    commit: str | None = None,
    published: Sequence[str] = (),
) -> list[Hit]:
    """List the findings that these changes bring: those that neither a parent nor a published commit holds."""
    repo, hits = require_repo(scope.repo), []
    covered = [change for change in changes if scope.covers(change.path)]
    old_blobs = {change.old: change.path for change in covered if change.old}
    for path, _, blob, _ in covered:
        if blob and blob not in old_blobs and (findings := scope.blob_findings(path, blob)):
            text, was_read = repo.text(blob), scope.files_read
            inherited = {one.fingerprint for old, name in old_blobs.items() for one in scope.blob_findings(name, old)}
            for hit in hits_in(scope.gate_of(path), path, text, findings, commit):
                if hit.finding.fingerprint not in inherited and _is_new(scope, hit, text, parents, published):
                    hits.append(hit)
            scope.files_read = was_read  # earlier versions are only compared with
    for path in (change.path for change in covered if change.new and not change.old):
        hits += [
            hit
            for hit in scope.in_name(path, commit, but=hits)
            if not _names_a_file(scope, hit, [*parents, *published])
        ]
    return hits


def _names_a_file(scope: Scope, hit: Hit, commits: Sequence[str]) -> bool:
    """Tell whether one of some commits has a file with this value in its name."""
    paths = {path for commit in commits for path in require_repo(scope.repo).files_at(commit) if scope.covers(path)}
    return any(old.finding.fingerprint == hit.finding.fingerprint for path in paths for old in scope.in_name(path))


def _is_new(scope: Scope, hit: Hit, text: str, parents: Sequence[str], published: Sequence[str]) -> bool:
    def is_in(commit: str) -> bool | None:
        return _holds(scope, commit, text, hit.finding)

    if any(map(is_in, published)):
        return False
    held = list(map(is_in, parents))
    if not any(held):
        return True
    if all(held) or not hit.commit or hit.path == MESSAGE:
        return False
    # One side of a merge lacks it. If it was there when the sides parted, that side took it out, and now it is back.
    base = require_repo(scope.repo).ask("merge-base", "--octopus", *parents)
    return base is not None and is_in(base) is not False


def _holds(scope: Scope, commit: str, text: str, finding: Finding) -> bool | None:
    """Tell whether a commit's files hold a finding's value. None if they cannot be searched, as in a partial clone."""
    repo, needle = require_repo(scope.repo), max(text[finding.start : finding.end].split(), key=len, default="")
    search = ("grep", "-lzF", "--no-color", "--full-name", "-f", "-", commit, "--", *scope.pathspecs)
    try:
        found = repo.ask(*search, stdin=encode(needle)) or ""  # on stdin, because arguments show in the process list
    except GitError:
        console.warn_once("this clone lacks some older files, so a finding that they hold counts as new.")
        return None
    paths = filter(scope.covers, (place.partition(":")[2] for place in found.split("\0")[:-1]))
    olds = (old for path in paths for old in scope.findings(path, repo.text(repo.files_at(commit, path).get(path))))
    return any(old.fingerprint == finding.fingerprint for old in olds)


def in_index(scope: Scope) -> list[Hit]:
    repo = require_repo(scope.repo)
    return in_changes(scope, repo.staged(), repo.parents_to_be())


def in_message(scope: Scope, text: str, parents: Sequence[str], commit: str | None = None) -> list[Hit]:
    """List the secrets in a commit's message. Personal data passes, since sign-offs hold addresses."""
    hits = hits_in(scope.shared_gate, MESSAGE, text, scope.shared_gate.findings(text, pii=False), commit)
    return [hit for hit in hits if _is_new(scope, hit, text, parents, ())]


def in_messages(scope: Scope, revisions: Sequence[str]) -> list[Hit]:
    commits = console.progress(log.read(require_repo(scope.repo), "-s", "--reverse", *revisions), "Scanning messages")
    return [hit for commit in commits for hit in in_message(scope, commit.message, commit.parents, commit.id)]


def in_recent_messages(scope: Scope) -> list[Hit]:
    return in_messages(scope, [f"--max-count={_RECENT_COMMITS}", "HEAD"]) if scope.repo else []


def in_commits(scope: Scope, revisions: Sequence[str], published: Sequence[str] = ()) -> list[Hit]:
    """List each finding at the commit that brought it, even if a later one removed it."""
    repo, hits = require_repo(scope.repo), []
    # Most pushes change no covered file, and finding that out spares them the import of GitPython.
    if repo.run("rev-list", "-1", "--full-history", *revisions, "--", *scope.pathspecs):
        for commit in console.progress(log.walk(repo, revisions, scope.pathspecs), "Scanning commits", worth_it=1):
            hits += in_changes(scope, commit.changes, commit.parents, commit.id, published)
    return list(dict.fromkeys(hits + in_messages(scope, revisions)))


def in_push(scope: Scope, push: Push) -> list[Hit]:
    repo = require_repo(scope.repo)
    hits = in_commits(scope, push.revisions, push.published) if push.revisions else []
    for tree in push.trees:
        hits += in_changes(scope, repo.between(repo.empty_tree(), tree), [], published=push.published)
    for blob, ref in push.blobs.items():  # with no path, nothing says that it is not a memory
        text = repo.text(blob)
        hits += hits_in(scope.shared_gate, ref, text, scope.shared_gate.findings(text, pii=False))
    return hits


def revisions_of(repo: Repo, text: str) -> list[str]:
    if text.strip().startswith(".."):  # git would read HEAD there, and so find no commit
        raise UsageError(
            f"The range {text!r} has no start, as when a CI variable is unset. "
            "Name one, as in origin/main..HEAD, or use --history."
        )
    start, end = log.parse_range(repo, text)
    return [end, f"^{start}"] if start else [end]


def count_commits(repo: Repo, revisions: Sequence[str]) -> int:
    """Count the commits of a range. Refuses where a shallow clone has cut some off."""
    commits = repo.run("rev-list", *revisions, "--").split()
    for edge in sorted(set(refs.shallow_ends(repo)).intersection(commits)):
        header = repo.run("cat-file", "commit", edge).partition("\n\n")[0]
        if "\nparent " in header:
            raise GitError(
                f"This clone is shallow, and cannot see the commits before {edge[:10]}. "
                "Run `git fetch --unshallow`, then scan again."
            )
    return len(commits)


def backlogs_in(repo: Repo, revisions: Sequence[str]) -> set[str]:
    """Return the folders of the backlogs that these commits change, which the work tree need not have."""
    options = ("--full-history", "--diff-merges=first-parent", *revisions)
    changing = log.read(repo, *options, pathspecs=[":(glob,icase)**/*backlog/**"])
    places = ((_USUAL_BACKLOG.fullmatch(change.path), commit.id) for commit in changing for change in commit.changes)
    changed_by = grouped((place[1], commit_id) for place, commit_id in places if place)
    return {
        location
        for location, commits in changed_by.items()
        if any(_is_backlog(repo, commit, location) for commit in dict.fromkeys(commits))
    }


def _is_backlog(repo: Repo, commit: str, location: str) -> bool:
    return bool(repo.fields("ls-tree", "-z", commit, "--", *(location + name for name in CONFIGS)))
