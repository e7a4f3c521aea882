"""The one parser of `git log`, ranges of commits, and what branches have done since they parted."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import readable
from backlog_memory.git import refs, runner
from backlog_memory.git.repo import RAW_DIFF, Change, Repo, read_change

_FORMAT = "--format=%H,%P,%ct,%at,%aN%n%B"
_YEAR_3000 = 32_503_680_000

_LONGEST_BRANCH = 500


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int  # 0 if git cannot read the date
    authored: int
    message: str
    changes: list[Change]
    author: str = ""  # the name alone

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read(repo: Repo, *options: str, pathspecs: Iterable[str] = (), stdin: bytes = b"") -> list[Commit]:
    """Return what `git log` lists with these options and revisions. `-M` finds renames, and `-s` spares the changes."""
    if "HEAD" in options and not repo.head():
        return []
    return _parse(repo.run(*_arguments(options, pathspecs), stdin=stdin))


def begin(repo: Repo, *options: str, stdin: bytes = b"") -> Callable[[], list[Commit]]:
    """Start a long `read`, for a caller with other work to do meanwhile."""
    output = runner.start_long(repo.checkout, _arguments(options, ()), stdin)
    return lambda: _parse(runner.as_text(output()))


def walk(repo: Repo, revisions: Sequence[str], pathspecs: Sequence[str]) -> list[Commit]:
    """List every commit that changes these paths, oldest first. A merge is listed once for each parent."""
    options = ("--reverse", "--topo-order", "--full-history", "--diff-merges=separate", *revisions)
    return _parse(runner.walk(repo.checkout, _arguments(options, pathspecs)))


def _arguments(options: Sequence[str], pathspecs: Iterable[str]) -> list[str]:
    changes = ("-z",) if "-s" in options else RAW_DIFF  # after --raw, git would read every tree even with -s
    return ["log", *changes, "--no-notes", _FORMAT, *options, "--", *pathspecs]


def _parse(output: str) -> list[Commit]:
    """Parse a log.

    NUL is the only separator, since it is the one character that neither a message nor a path can hold.
    """
    found: list[Commit] = []
    fields = iter(output.split("\0"))
    for field in fields:
        if field.startswith((":", "\n:")):
            found[-1].changes.append(read_change(field, fields))
        elif field.strip():
            head, _, message = readable(field).replace("\r\n", "\n").lstrip("\n").partition("\n")
            commit_id, parents, time, authored, author = head.split(",", 4)
            found.append(Commit(commit_id, parents.split(), _seconds(time), _seconds(authored), message, [], author))
    return found


def _seconds(stamp: str) -> int:
    """Read a commit's time. Imported histories hold dates that are empty, negative or beyond any calendar."""
    return int(stamp) if stamp.isdecimal() and int(stamp) < _YEAR_3000 else 0


def parse_range(repo: Repo, text: str) -> tuple[str | None, str]:
    """Return the two ends of `A..B` as commit ids. A start of all zeros, as CI gives for a new branch, is None."""
    start, dots, end = text.replace("...", "..").partition("..")
    if not dots:
        raise UsageError("A range has the form A..B, such as origin/main..HEAD.")
    from_nothing = len(start) >= 40 and not start.strip("0")
    return None if from_nothing else _commit(repo, start), _commit(repo, end)


def _commit(repo: Repo, revision: str) -> str:
    found = repo.commit_id(revision or "HEAD")
    if not found:
        raise GitError(
            f"This clone has no commit {revision!r}. Fetch it; a shallow clone needs `git fetch --unshallow`."
        )
    return found


class Fork(NamedTuple):
    base: str | None  # the last commit that it has in common with us, if it has any
    commits: list[Commit]  # its own, oldest first


def since_trunk(repo: Repo, *options: str) -> Fork | None:
    """Return what HEAD has beyond the trunk. None on the trunk itself, or where no trunk can be told.

    The option `-s` spares reading the commits' changes.
    """
    branches = refs.branches(repo)
    tips = [] if repo.branch() in branches.trunks else list(branches.trunk_tips.values())
    if not (tips and (head := repo.head())):
        return None
    own = commits_between(repo, tips, [head], f"--max-count={_LONGEST_BRANCH}", *options)
    fork = forks([head], own)[head]
    return fork if fork.base and len(own) < _LONGEST_BRANCH else None


def commits_between(repo: Repo, excluded: Iterable[str], included: Iterable[str], *options: str) -> list[Commit]:
    """List the commits between two sets of tips, oldest first.

    The ids go through stdin, since a command line on Windows holds only 800.
    """
    revisions = "".join([*(f"{commit}\n" for commit in included), *(f"^{commit}\n" for commit in excluded)])
    return read(repo, "--date-order", "--reverse", *options, "--stdin", stdin=revisions.encode())


def forks(tips: Iterable[str], unmerged: list[Commit]) -> dict[str, Fork]:
    """Split the commits that `commits_between` gave for several tips into each tip's own."""
    by_id = {commit.id: commit for commit in unmerged}
    position = {commit.id: at for at, commit in enumerate(unmerged)}
    found = {}
    for tip in tips:
        own = [by_id[commit_id] for commit_id in sorted(_reachable(tip, by_id), key=position.__getitem__)]
        found[tip] = Fork(_base(own, by_id) if own else tip, own)
    return found


def _reachable(tip: str, commits: Mapping[str, Commit]) -> set[str]:
    reached, waiting = set(), [tip]
    while waiting:
        commit_id = waiting.pop()
        if commit_id in commits and commit_id not in reached:
            reached.add(commit_id)
            waiting += commits[commit_id].parents
    return reached


def _base(own: list[Commit], unmerged: Collection[str]) -> str | None:
    """Find where it branched off, or what it last merged of ours."""
    return next((parent for commit in reversed(own) for parent in commit.parents if parent not in unmerged), None)


def net_changes(repo: Repo, bases: Mapping[str, str]) -> dict[str, list[Change]]:
    """Return, for each tip, how it differs from its base."""
    found: dict[str, list[Change]] = {tip: [] for tip in bases}
    if not bases:
        return found
    pairs = "".join(f"{tip} {base}\n" for tip, base in bases.items())
    fields = iter(repo.fields("diff-tree", "-r", *RAW_DIFF, "--stdin", stdin=pairs.encode()))
    tip = ""
    for field in fields:
        if field.startswith(":"):
            found[tip].append(read_change(field, fields))
        else:
            tip = field
    return found
