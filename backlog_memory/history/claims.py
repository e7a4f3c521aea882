"""Which tasks a commit belongs to, by its message and by the tasks and memories that it changes."""

from collections.abc import Iterable, Iterator
from re import Pattern
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import parse_task
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import readable
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Change, Repo
from backlog_memory.memory import layout
from backlog_memory.memory.entries import entries_of

# A hosting site lists the subjects of a squash as bullets, and `git merge --squash` indents them under their dates.
_SQUASHED_SUBJECT = regex(r"(?m)^(?:\* |Date: .*\n\n {4})(.*)")
_TASK_TRAILER = regex(r"(?im)^(?:task|task-id|refs?|closes|fixes|resolves|implements):? +(\S+)$")
_PULL_REQUEST = regex(r"\([#!]\d+\)$")
_NUMBER = regex(rf"[A-Za-z][-_ ]?({ids.NUMBER})")
TASK_FILE = regex(rf"(?:^|/)(?:tasks|completed|drafts)/({ids.ID})[^/]*\.md$")
_ACTIVE_MEMORY = regex(rf"(?:^|/)memory(?:/\d+)?/({ids.ID})\.md$")
_BOOKKEEPING = regex(
    r"(?:^|/)(?:\.?backlog/(?:.*\.(?:md|ya?ml|txt)|.*/\.git\w+)"
    rf"|(?:tasks|completed|drafts|memory(?:/archive)?(?:/\d+)?)/{ids.ID}[^/]*\.md)$"
)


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
        old, new = (TASK_FILE.search(path or "") for path in (change.renamed_from, change.path))
        if old and new and ids.key_of(old[1]) != ids.key_of(new[1]):
            yield readable(f"{change.renamed_from}\n{change.path}")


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
    noted = layout.memory_at(project, claims.memory_path)
    return implied or _finished(project, claims) or ([noted.key] if noted else [])


def _brought_by(subject: str, body: str) -> str:
    """Return the title of what a merge brings, which a hosting site puts in its second paragraph."""
    brought = subject.partition(" into ")[0] if subject.startswith("Merge ") else subject
    title = body.lstrip("\n").partition("\n")[0] if subject.startswith("Merge pull request") else ""
    return f"{brought}\n{title}"


def _task_file(repo: Repo, written: list[Change], named: str) -> tuple[str, ...]:
    change = _only_unnamed(written, TASK_FILE, named)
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
