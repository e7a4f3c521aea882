"""Which tasks a commit belongs to.

What a commit says about that is the same under any settings, so it is read once and stored: its `Claims`. The prefix
and the statuses come in only when somebody asks.
"""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import parse_task
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import readable
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo

# A hosting site lists the subjects of a squash as bullets, and `git merge --squash` indents them under their dates.
_SQUASHED_SUBJECT = regex(r"(?m)^(?:\* |Date: .*\n\n {4})(.*)")
_TASK_TRAILER = regex(r"(?im)^(?:task|task-id|refs?|closes|fixes|resolves|implements):? +(\S+)$")
_PULL_REQUEST = regex(r"\([#!]\d+\)$")
_NUMBER = regex(rf"[A-Za-z][-_ ]?({ids.NUMBER})")
_TASK_FILE = regex(rf"(?:^|/)(?:tasks|completed|drafts)/({ids.ID})[^/]*\.md$")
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

    def packed(self, subject: str) -> str:
        """Write them as one value, which is empty for the many commits that have only their subject."""
        return "" if self == (subject, "", "", "", "") else "\x1e".join(text.replace("\x1e", " ") for text in self)

    @staticmethod
    def unpacked(packed: str, subject: str) -> "Claims":
        return Claims(*packed.split("\x1e")) if packed else Claims(subject)

    @property
    def numbers(self) -> set[str]:
        """The number of each task that these could point at, under any prefix."""
        written = _NUMBER.findall(f"{self.named}\n{self.implied}\n{self.task_key}")
        return {number if number[0] != "0" and "." not in number else number_of(f"n-{number}") for number in written}


def number_of(task_id: str) -> str:
    return ids.key_of(task_id).rpartition("-")[2]


def size_of(changes: Iterable[Change]) -> int:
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
    return Claims(named, implied, *_task_file(repo, commit, written, named)) if written else Claims(named, implied)


def tasks_of(project: Project, claims: Claims, merges: Iterable[Claims] = ()) -> list[str]:
    """List the keys of a commit's tasks. `merges` are those that landed it, the innermost first.

    The first of these decides: its subject; a merge's; what it squashed, or a trailer; the task that it finishes.
    """
    for text in (line for one in (claims, *merges) for line in one.named.split("\n")):
        if keys := ids.mentioned(text, project.prefix):
            return keys
    return (ids.mentioned(claims.implied, project.prefix) if claims.implied else []) or _finished(project, claims)


def _brought_by(subject: str, body: str) -> str:
    """Return what a merge says that it brings. A hosting site puts that in the next paragraph."""
    brought = subject.partition(" into ")[0] if subject.startswith("Merge ") else subject
    title = body.lstrip("\n").partition("\n")[0] if subject.startswith("Merge pull request") else ""
    return f"{brought}\n{title}"


def _task_file(repo: Repo, commit: Commit, written: list[Change], named: str) -> tuple[str, ...]:
    tasks = [(change, match[1]) for change in written if (match := _TASK_FILE.search(change.path))]
    if len(tasks) != 1 or not commit.parents or not size_of(commit.changes):
        return ()
    ((change, task_id),) = tasks
    if ids.key_of(task_id) in ids.mentioned(named, ids.prefix_of(task_id.lower())):
        return ()  # the subject decides, so the file need not be read
    try:
        task = parse_task(change.path, repo.text(change.new))
    except MissingObjectError:
        return ()
    return (readable(change.path), task.key, task.status) if task else ()


def _finished(project: Project, claims: Claims) -> list[str]:
    """List the task that a commit finishes.

    Code that is committed together with the end of one task is that task's work. So is all of a squashed branch.
    """
    if not claims.task_path or not (path := project.inside(claims.task_path)):
        return []
    states = ("started", "finished") if _PULL_REQUEST.search(claims.named) else ("finished",)
    return [claims.task_key] if project.workflow.state(claims.task_status, path.rpartition("/")[0]) in states else []
