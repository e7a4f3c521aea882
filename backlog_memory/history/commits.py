"""The commits behind HEAD: what they say, which tasks they belong to, and which pull request landed them."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from re import Pattern
from typing import NamedTuple, Protocol

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.base import clock
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.files import read_text
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import readable
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Change, Repo
from backlog_memory.memory import layout
from backlog_memory.memory.entries import entries_of
from backlog_memory.notes import from_commit
from backlog_memory.notes.message import revert_in
from backlog_memory.notes.note import Contents, Note, short_commit

# A hosting site lists the subjects of a squash as bullets, and `git merge --squash` indents them under their dates.
_SQUASHED_SUBJECT = regex(r"(?m)^(?:\* |Date: .*\n\n {4})(.*)")
_TASK_TRAILER = regex(r"(?im)^(?:task|task-id|refs?|closes|fixes|resolves|implements):? +(\S+)$")
_PULL_REQUEST = regex(r"\([#!]\d+\)$")
_NUMBER = regex(rf"[A-Za-z][-_ ]?({ids.NUMBER})")
_TASK_FILE = regex(rf"(?:^|/)(?:tasks|completed|drafts)/({ids.ID})[^/]*\.md$")
_ACTIVE_MEMORY = regex(rf"(?:^|/)memory(?:/\d+)?/({ids.ID})\.md$")
_BOOKKEEPING = regex(
    r"(?:^|/)(?:\.?backlog/(?:.*\.(?:md|ya?ml|txt)|.*/\.git\w+)"
    rf"|(?:tasks|completed|drafts|memory(?:/archive)?(?:/\d+)?)/{ids.ID}[^/]*\.md)$"
)

BULK_FILES = 50  # a commit that changes more than this outside the backlog is a bulk commit
IGNORED_COMMITS = ".git-blame-ignore-revs"

_GITHUB, _GITLAB, _BITBUCKET, _GITEA = "pull", "-/merge_requests", "pull-requests", "pulls"
_HOSTS = {
    "github": _GITHUB,
    "gitlab": _GITLAB,
    "bitbucket": _BITBUCKET,
    "gitea": _GITEA,
    "forgejo": _GITEA,
    "codeberg": _GITEA,
}
# How a host names a request in a message, and its path for requests where the words tell which host it is.
_FORMS = (
    (regex(r"\AMerge pull request #(\d+) from "), _GITHUB),
    (regex(r"(?m)^See merge request \S*!(\d+)$"), _GITLAB),
    (regex(r"\A.*\(!(\d+)\)(?:\n|\Z)"), _GITLAB),
    (regex(r"\A.*\(pull request #(\d+)\)"), _BITBUCKET),
    (regex(r"\AMerge pull request '.*' \(#(\d+)\) from "), _GITEA),
    (regex(r"\A(?:Merged PR |Pull request #)(\d+): "), ""),
    (regex(r"\A.*\(#(\d+)\)(?: \[[^\]\n]*\])?(?:\n|\Z)"), ""),
)
# A user and a password stand before the last `@`, and are left out, like an ssh alias's ending and the port of
# anything but the web.
_REMOTE = regex(
    r"(?:(https?)://|(?:ssh|git)://)?(?:.*@)?([\w.-]+\.[a-z]+)(?:-\w+)?(:\d+(?=/))?[:/]/?([\w.~/-]+?)(?:\.git)?/?"
)
_BITBUCKET_SERVER = regex(r"scm/([^/]+)/([^/]+)")


class Claims(NamedTuple):
    named: str = ""  # the text in which it names its tasks: its subject, or what a merge says that it brings
    implied: str = ""  # the subjects that it squashed, and trailers such as `Task: task-7`
    task_path: str = ""  # the one task file that it changes along with code
    task_key: str = ""
    task_status: str = ""
    memory_path: str = ""  # the one memory that it adds notes to along with code

    def packed(self, subject: str) -> str:
        """Write them as one value, which is empty for the many commits that have only their subject."""
        return "" if self == Claims(subject) else "\x1e".join(text.replace("\x1e", " ") for text in self)

    @staticmethod
    def unpacked(packed: str, subject: str) -> "Claims":
        return Claims(*packed.split("\x1e")) if packed else Claims(subject)

    @property
    def numbers(self) -> set[str]:
        """The number of each task that these could point at, under any prefix."""
        written = _NUMBER.findall(f"{self.named}\n{self.implied}\n{self.task_key}\n{self.memory_path}")
        return {number if number[0] != "0" and "." not in number else number_of(f"n-{number}") for number in written}


def number_of(task_id: str) -> str:
    return ids.key_of(task_id).rpartition("-")[2]


def renumberings(changes: Iterable[Change]) -> Iterator[str]:
    """Yield the old and the new path, on a line each, of every task's file that is renamed to another id."""
    for change in (one for one in changes if one.renamed_from):
        old, new = (_TASK_FILE.search(path or "") for path in (change.renamed_from, change.path))
        if old and new and ids.key_of(old[1]) != ids.key_of(new[1]):
            yield readable(f"{change.renamed_from}\n{change.path}")


class Renumbering(NamedTuple):
    old: str  # keys
    new: str
    seqs: range  # of the commits while the task had the old one


def commit_size(changes: Iterable[Change]) -> int:
    """Count the changed files that are not some backlog's own."""
    paths = [change.path for change in changes]
    return len(paths) - len(
        [one for one in paths if ("backlog/" in one or one[-3:] == ".md") and _BOOKKEEPING.search(one)]
    )


def claims_of(repo: Repo, commit: Commit) -> Claims:
    subject, _, body = commit.message.partition("\n")
    named = _brought_by(subject, body) if len(commit.parents) > 1 else subject
    lines = [*_SQUASHED_SUBJECT.findall(body), *_TASK_TRAILER.findall(body)] if body.strip() else []
    implied = "\n".join(filter(_NUMBER.search, lines)) if lines else ""
    written = [change for change in commit.changes if change.path[-3:] == ".md" and change.new]
    if not (written and commit.parents and commit_size(commit.changes)):
        return Claims(named, implied)
    try:
        claims = Claims(named, implied, *_task_file(repo, written, named))
        return claims._replace(memory_path=_memory_file(repo, written, named))
    except MissingObjectError:
        return Claims(named, implied)


def tasks_of(project: Project, claims: Claims, merges: Iterable[Claims] = ()) -> list[str]:
    """List the keys of a commit's tasks. `merges` are those that landed it, the innermost first.

    The first of these decides: its subject; a merge's; what it squashed, or a trailer; the task that it finishes;
    the task that it adds notes to.
    """
    for text in (line for one in (claims, *merges) for line in one.named.split("\n")):
        if keys := ids.mentioned(text, project.prefix):
            return keys
    implied = ids.mentioned(claims.implied, project.prefix) if claims.implied else []
    noted = layout.parse_path(project.inside(claims.memory_path) or "") if claims.memory_path else None
    return implied or _finished(project, claims) or ([noted.key] if noted else [])


def _brought_by(subject: str, body: str) -> str:
    """Return the title of what a merge brings, which a hosting site puts in its second paragraph."""
    brought = subject.partition(" into ")[0] if subject.startswith("Merge ") else subject
    title = body.lstrip("\n").partition("\n")[0] if subject.startswith("Merge pull request") else ""
    return f"{brought}\n{title}"


def _task_file(repo: Repo, written: list[Change], named: str) -> tuple[str, ...]:
    change = _only_unnamed(written, _TASK_FILE, named)
    task = parse_task(change.path, repo.text(change.new)) if change else None
    return (readable(task.path), task.key, task.status) if task else ()


def _memory_file(repo: Repo, written: list[Change], named: str) -> str:
    """Return the path of the memory that gains a dated note or a rejection. A hook's new memory has neither."""
    if not (change := _only_unnamed(written, _ACTIVE_MEMORY, named)):
        return ""
    old, new = ({one.hash for one in entries_of(repo.text(blob)) if one.time or one.rejected} for blob in change[1:3])
    return readable(change.path) if new - old else ""


def _only_unnamed(written: list[Change], kind: Pattern[str], named: str) -> Change | None:
    """Return the one change to a file of this kind, unless the subject names its task and so decides anyway."""
    found = [(change, match[1]) for change in written if (match := kind.search(change.path))]
    if len(found) != 1:
        return None
    ((change, task_id),) = found
    return None if ids.key_of(task_id) in ids.mentioned(named, ids.prefix_of(task_id.lower())) else change


def _finished(project: Project, claims: Claims) -> list[str]:
    """List the task that a commit finishes.

    Code that is committed together with the end of one task is that task's work. So is all of a squashed branch.
    """
    if not claims.task_path or not (path := project.inside(claims.task_path)):
        return []
    states = ("started", "finished") if _PULL_REQUEST.search(claims.named) else ("finished",)
    return [claims.task_key] if project.workflow.state(claims.task_status, path.rpartition("/")[0]) in states else []


class LandedCommit(NamedTuple):
    seq: int  # its place in the order in which commits landed on HEAD's line of first parents
    id: str
    time: int
    subject: str
    size: int  # how many files it changed outside the backlog
    merge: str  # the innermost merge that landed it, if any did
    brought: int  # how many commits it landed
    has_notes: bool  # trailers, or it is a revert
    has_prose: bool  # a body that no bot wrote
    is_revert: bool
    packed_claims: str
    prefix: str  # the folder into which `git subtree` merged its history, with a final slash

    @property
    def claims(self) -> Claims:
        return Claims.unpacked(self.packed_claims, self.subject)

    @property
    def date(self) -> str:
        return clock.day(self.time)

    @property
    def short(self) -> str:
        return short_commit(self.id)


class FileChange(NamedTuple):
    """One commit's change to one file."""

    path: str
    status: str  # added, edited, moved (and not edited) or deleted
    other: str  # the file's name on the other side of a rename
    is_bulk: bool  # the commit is a bulk commit, and does not name this file
    commit: LandedCommit

    @property
    def seq(self) -> int:
        return self.commit.seq

    @property
    def is_work(self) -> bool:
        return self.status in ("added", "edited") and not self.is_bulk


class StoredCommits(Protocol):
    """What the index keeps of the commits behind HEAD. Lists are newest first."""

    def with_ids(self, commit_ids: Iterable[str]) -> list[LandedCommit]: ...

    def with_facet(self, facet: str, values: Collection[str]) -> list[LandedCommit]: ...

    def with_values(self, facet: str) -> list[tuple[str, LandedCommit]]: ...

    def starting_with(self, digits: str) -> list[LandedCommit]: ...

    def brought_by(self, merge: LandedCommit) -> list[LandedCommit]: ...

    def contents(self, commit_id: str, basis: str) -> Contents | None: ...

    def keep_contents(self, commit_id: str, basis: str, contents: Contents) -> None: ...

    def message(self, commit_id: str) -> str: ...

    def changes_to(self, path: str, limit: int = -1) -> list[FileChange]: ...

    def changes_below(self, folder: str) -> list[FileChange]: ...

    def changes_in(self, commits: Iterable[LandedCommit]) -> list[FileChange]: ...

    def paths_named(self, name: str) -> list[str]: ...


class History:
    """The commits behind one commit, with their tasks and their notes."""

    def __init__(self, project: Project, stored: StoredCommits, head: str, *, is_checked_out: bool) -> None:
        """Look back from the commit `head`. If that is checked out, the files are as the work tree has them."""
        self.project, self.stored, self.head, self.is_checked_out = project, stored, head, is_checked_out
        self._commits: dict[str, LandedCommit] = {}
        self._tasks: dict[str, list[str]] = {}
        self._contents: dict[str, Contents] = {}

    def commit(self, commit_id: str) -> LandedCommit | None:
        if commit_id not in self._commits:
            self._commits |= {commit.id: commit for commit in self.stored.with_ids([commit_id])}
        return self._commits.get(commit_id)

    def commits(self, commit_ids: Collection[str]) -> list[LandedCommit]:
        """Look many commits up at once, newest first."""
        unknown = [one for one in commit_ids if one not in self._commits]
        self._commits |= {commit.id: commit for commit in self.stored.with_ids(unknown)}
        return sorted(filter(None, map(self._commits.get, commit_ids)), reverse=True)

    def merges_of(self, commit: LandedCommit) -> Iterator[LandedCommit]:
        """Yield the merges that landed a commit, the innermost first."""
        while commit.merge and (merge := self.commit(commit.merge)):
            yield (commit := merge)

    def tasks_of(self, commit: LandedCommit) -> list[str]:
        """List the keys of the tasks that a commit belongs to."""
        if commit.id not in self._tasks:
            merges = (merge.claims for merge in self.merges_of(commit))
            keys = tasks_of(self.project, commit.claims, merges)
            for old, new, seqs in self.renumbered if keys else ():
                keys = [new if key == old and commit.seq in seqs else key for key in keys]
            self._tasks[commit.id] = keys
        return self._tasks[commit.id]

    @cached_property
    def renumbered(self) -> list[Renumbering]:
        """Each time that a task got another number or prefix, oldest first."""
        found = []
        for value, commit in sorted(self.stored.with_values("renumbered"), key=lambda pair: pair[1]):
            old, new = (_TASK_FILE.search(path) for path in value.split("\n")[:2])
            if old and new and self.project.inside(new.string):
                seqs = range(self._first_seq(old.string, commit.seq), commit.seq + 1)
                found.append(Renumbering(ids.key_of(old[1]), ids.key_of(new[1]), seqs))
        return found

    def _first_seq(self, path: str, before: int) -> int:
        """Return the `seq` at which a file was first committed, under whichever name."""
        earlier = (one for one in self.stored.changes_to(path) if one.seq < before and one.status != "deleted")
        arrival = next((one for one in earlier if one.other or one.status == "added"), None)
        return (self._first_seq(arrival.other, arrival.seq) if arrival.other else arrival.seq) if arrival else before

    def numbers_of(self, keys: Iterable[str]) -> set[str]:
        """List the numbers by which commits may name some tasks: their own, and any that they had before."""
        known = set(keys)
        for old, new, _ in reversed(self.renumbered):
            known.update([old] if new in known else [])
        return set(map(number_of, known))

    def commits_of(self, key: str) -> list[LandedCommit]:
        """List the commits that belong to whichever task had this id at the time, oldest first."""
        claiming = self.stored.with_facet("number", self.numbers_of([key]))
        own = [commit for commit in claiming if key in self.tasks_of(commit)]
        brought = (commit for merge in own if merge.brought for commit in self.stored.brought_by(merge))
        return sorted({*own, *(commit for commit in brought if key in self.tasks_of(commit))})

    def work_on(self, task: Task, first_version: int | None, branch: Collection[str] = ()) -> list[LandedCommit]:
        """List a task's commits, and those of its branch that belong to no other task, oldest first.

        A commit from before both its date and the first version of its file is of another task that had its id.
        """
        created, first = clock.parse(task.created) or 0, first_version or math.inf
        own = [commit for commit in self.commits_of(task.key) if commit.time >= created or commit.seq >= first]
        unclaimed = [commit for commit in self.stored.with_ids(branch) if self.tasks_of(commit) in ([], [task.key])]
        return sorted({*own, *unclaimed})

    def files_of(self, commits: Iterable[LandedCommit]) -> list[str]:
        """List the files outside the backlog that commits changed, the latest first.

        A file that came and went, or only had an earlier name, is left out.
        """
        first_status: dict[str, str] = {}
        files: dict[str, None] = {}
        for change in reversed(self.stored.changes_in(commits)):
            files.pop(change.path, None)
            is_ours_alone = first_status.setdefault(change.path, change.status) == "added"
            if change.status != "deleted" or not (is_ours_alone or change.other):
                files[change.path] = None
        return [path for path in reversed(files) if self.project.inside(path) is None]

    def work_of(self, commit: LandedCommit) -> list[LandedCommit]:
        """List the commits that a merge landed, or else the commit itself."""
        return self.stored.brought_by(commit) if commit.brought else [commit]

    def contents(self, commit: LandedCommit) -> Contents:
        """Read a commit when it is first asked about. Picking the reasons of a whole history would take too long."""
        if commit.id not in self._contents:
            settings = self.project.settings
            basis = repr([settings.inferred_notes, settings.cues])
            if not (contents := self.stored.contents(commit.id, basis)):
                message = self.stored.message(commit.id)
                named = revert.commits if (revert := revert_in(message)) else []
                undone = next((one.subject for name in named for one in self.stored.starting_with(name)), "")
                contents = from_commit.read(
                    commit.id, message, commit.date, settings if commit.has_prose else None, undone
                )
                self.stored.keep_contents(commit.id, basis, contents)
            self._contents[commit.id] = contents
        return self._contents[commit.id]

    def notes(self, commit: LandedCommit) -> list[Note]:
        """List a commit's notes. A merge that lands a revert is no second rejection."""
        notes = self.contents(commit).notes if commit.has_notes or commit.has_prose else []
        return [note for note in notes if commit.is_revert or not note.is_revert]

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project has declared to be mere formatting."""
        repo = self.project.repo
        if self.is_checked_out or not repo:
            text = read_text(self.project.top / IGNORED_COMMITS)
        else:
            text = repo.text(repo.files_at(self.head, IGNORED_COMMITS).get(IGNORED_COMMITS))
        return {line.partition("#")[0].strip() for line in text.lower().splitlines()} - {""}


def number_in(message: str) -> str:
    """Return the number of the pull request that a message names as its own, or nothing."""
    return next((named[1] for form, _ in _FORMS if (named := form.search(message))), "")


class PullRequests:
    def __init__(self, repo: Repo) -> None:
        rows = (repo.ask("config", "--get-regexp", r"^remote\..*\.url$") or "").split("\n")
        urls = {key.split(".")[1]: url for key, _, url in (row.partition(" ") for row in rows if row)}
        self._site = self._path = ""
        if remote := _REMOTE.fullmatch(urls.get("upstream") or urls.get("origin") or next(iter(urls.values()), "")):
            scheme, host, port, project = remote.groups("")
            if on_a_server := _BITBUCKET_SERVER.fullmatch(project):
                project = f"projects/{on_a_server[1].upper()}/repos/{on_a_server[2]}"
            self._site = f"{scheme or 'https'}://{host.removeprefix('ssh.')}{port if scheme else ''}/{project}"
            known = (path for name, path in _HOSTS.items() if name in host)
            self._path = _BITBUCKET if on_a_server else next(known, "")

    def url(self, messages: Iterable[str]) -> str | None:
        """Return the first request that a commit's message, or that of a merge which landed it, names."""
        for message in messages if self._site else ():
            for form, path in _FORMS:
                # At GitLab a number after `#` is an issue's.
                if (named := form.search(message)) and (path or self._path not in ("", _GITLAB)):
                    return f"{self._site}/{path or self._path}/{named[1]}"
        return None
