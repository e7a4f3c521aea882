"""The one parser of patches. They are asked for without context lines."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import encode
from backlog_memory.git import runner
from backlog_memory.git.repo import Repo

OPTIONS = ("-U0", "--inter-hunk-context=0", "--no-prefix", "--full-index", "--no-ext-diff", "--no-textconv")

_EACH_COMMIT = ("diff-tree", "--stdin", "-r", "--root", "-w", "--no-renames", "--format=%x01%H")
_HEADER = regex(r"(?m)^(index|---|\+\+\+|rename from|rename to) (.*?)\t?$")
_RANGES = regex(r"-(\d+)(,0)?\S* \+(\d+)(,0)?")
_WORTH_TWO_PROCESSES = 30  # commits


class Hunk(NamedTuple):
    old_start: int  # how many lines come before it
    removed: list[str]
    new_start: int
    added: list[str]


class FilePatch(NamedTuple):
    old_path: str  # empty for a new file
    path: str  # empty for a deleted one
    old_blob: str
    blob: str
    hunks: list[Hunk]


def of_comparison(repo: Repo, *arguments: str) -> list[FilePatch]:
    """Return what `git diff` shows for these options and revisions."""
    return list(_parse(repo.run("diff", "--no-color", *OPTIONS, *arguments, "--")))


def of_commits(repo: Repo, commit_ids: Sequence[str], pathspecs: Sequence[str]) -> dict[str, list[FilePatch]]:
    """Return what each commit changed, apart from white space. A rename is a deletion and an addition."""
    command = (*_EACH_COMMIT, *OPTIONS, "--", *pathspecs)
    half = len(commit_ids) // 2 if len(commit_ids) >= _WORTH_TWO_PROCESSES else len(commit_ids)
    first, second = ("".join(f"{one}\n" for one in some).encode() for some in (commit_ids[:half], commit_ids[half:]))
    begun: Callable[[], str] = runner.start_long(repo.checkout, command, second) if second else str
    return _by_commit(repo.run(*command, stdin=first) if first else "") | _by_commit(begun())


def _by_commit(output: str) -> dict[str, list[FilePatch]]:
    parts = (part.partition("\n") for part in f"\n{output}".split("\n\x01")[1:])
    return {commit_id: list(_parse(patch)) for commit_id, _, patch in parts}


def _parse(patch: str) -> Iterator[FilePatch]:
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, *hunks = part.split("\n@@ ")
        said = dict(_HEADER.findall(head))
        old, new = (said.get(mark, said.get(f"rename {side}", "")) for mark, side in (("---", "from"), ("+++", "to")))
        old_blob, _, blob = said.get("index", "").partition(" ")[0].partition("..")
        if old or new:
            yield FilePatch(_path(old), _path(new), old_blob, blob, list(map(_hunk, hunks)))


def _hunk(text: str) -> Hunk:
    head, *lines = text.split("\n")
    ranges = _RANGES.match(head)
    assert ranges
    removed, added = [one[1:] for one in lines if one[:1] == "-"], [one[1:] for one in lines if one[:1] == "+"]
    # An empty side is numbered by the line before it.
    return Hunk(int(ranges[1]) - (not ranges[2]), removed, int(ranges[3]) - (not ranges[4]), added)


def _path(written: str) -> str:
    if not written.startswith('"'):
        return "" if written == "/dev/null" else written
    return encode(written[1:-1]).decode("unicode_escape").encode("latin-1").decode("utf-8", "surrogateescape")
