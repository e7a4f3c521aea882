"""The one parser of patches, and the lines and files that a change adds."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.base.files import Checkout
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import decode, encode
from backlog_memory.git import runner
from backlog_memory.git.log import parse_range
from backlog_memory.git.repo import Repo

_OPTIONS = ("-U0", "--inter-hunk-context=0", "--no-prefix", "--full-index", "--no-ext-diff", "--no-textconv")
_EACH_COMMIT = ("-c", "core.bigFileThreshold=2m", "diff-tree", "--stdin", "-r", "--root", "-w", "--no-renames")
_HEADER = regex(r"(?m)^(index|rename from|rename to|new file|deleted file|Binary files) (.*?)\t?$")
_RANGES = regex(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? .*")
_NO_NEWLINE = regex(rb"\n\\.*")
_SIGN = regex(rb"\n[-+]")
_BATCH = 4  # commits that are worth a process of their own

_MAX_UNDIFFED_BYTES = 50_000_000


class Hunk(NamedTuple):
    old_start: int  # how many lines come before it
    removed: slice  # of the lines that `FilePatch.split` gives
    new_start: int
    added: slice


class FilePatch(NamedTuple):
    old_path: str  # empty for a new file
    path: str  # empty for a deleted one
    old_blob: str
    blob: str
    body: bytes
    is_binary: bool

    def split(self) -> tuple[bytes, list[Hunk]]:
        """Return the text of all the removed and added lines, and the hunks, which say which lines of it are theirs."""
        hunks, at = [], 0
        for old, went, new, came in _RANGES.findall(self.body):
            removed = slice(at, at := at + int(went or 1))
            added = slice(at, at := at + int(came or 1))
            # An empty side is numbered by the line before it.
            hunks.append(Hunk(int(old) - (went != b"0"), removed, int(new) - (came != b"0"), added))
        return _SIGN.sub(b"\n", _NO_NEWLINE.sub(b"", _RANGES.sub(b"", self.body)))[1:] + b"\n", hunks


def of_comparison(repo: Repo, *arguments: str) -> list[FilePatch]:
    """Return what `git diff` shows for these options and revisions."""
    return list(_parse(repo.output("diff", "--no-color", *_OPTIONS, *arguments, "--")))


def of_commits(repo: Repo, commit_ids: Sequence[str], pathspecs: Sequence[str]) -> dict[str, list[FilePatch]]:
    """Return what each commit changed, apart from white space. A rename is a deletion and an addition.

    Git is shown neither the work tree nor the index, so that their attributes cannot change the answer.
    """
    command = (*_EACH_COMMIT, "--format=%x01%H", *_OPTIONS, "--", *pathspecs)
    count = min(len(commit_ids) // _BATCH + 1, os.cpu_count() or 1, 4)
    shares = ("".join(f"{one}\n" for one in commit_ids[at::count]).encode() for at in range(count))
    begun = [runner.start_long(Checkout(repo.git_dir, repo.git_dir), command, share) for share in shares if share]
    outputs = [output() for output in begun]
    parts = (part.partition(b"\n") for output in outputs for part in (b"\n" + output).split(b"\n\x01")[1:])
    return {commit_id.decode(): list(_parse(patch)) for commit_id, _, patch in parts}


def _parse(patch: bytes) -> Iterator[FilePatch]:
    for part in (b"\n" + patch).split(b"\ndiff --git ")[1:]:
        opening = part.partition(b"\n@@ ")[0]
        head, body = runner.as_text(opening), part[len(opening) :]
        names, said = head.partition("\n")[0], dict(_HEADER.findall(head))
        both = names[: len(names) // 2]  # a binary or an empty file is named only there, twice
        old = "" if "new file" in said else _path(said.get("rename from", both))
        new = "" if "deleted file" in said else _path(said.get("rename to", both))
        old_blob, _, blob = said.get("index", "").partition(" ")[0].partition("..")
        if blob:
            yield FilePatch(old, new, old and old_blob, new and blob, body, "Binary files" in said)


def _path(written: str) -> str:
    if not written.startswith('"'):
        return written
    return encode(written[1:-1]).decode("unicode_escape").encode("latin-1").decode("utf-8", "surrogateescape")


class AddedLine(NamedTuple):
    path: str
    number: int
    text: str


class Additions(NamedTuple):
    lines: list[AddedLine]
    files: list[str]  # new, or under a new name


def comparisons_for(repo: Repo, revision_range: str | None) -> list[list[str]]:
    """List what to give `git diff`: the index against each parent, or a range from where its two ends parted."""
    if revision_range is None:
        return [["--cached"], *(["--cached", parent] for parent in repo.parents_to_be()[1:])]

    start, end = parse_range(repo, revision_range)
    base = start and (repo.ask("merge-base", start, end) or start)
    return [[base or repo.empty_tree(), end]]


def added(repo: Repo, comparisons: Sequence[list[str]]) -> Additions:
    """Find what a change adds. In a merge, only what is new to every parent."""
    each = [_added_by(repo, comparison) for comparison in comparisons]
    lines = set.intersection(*(set(one.lines) for one in each))
    files = set.intersection(*(set(one.files) for one in each))
    return Additions(sorted(lines), sorted(files))


def _added_by(repo: Repo, comparison: list[str]) -> Additions:
    lines = [
        AddedLine(file.path, number, text.rstrip("\r").lstrip("\ufeff"))
        for file in of_comparison(repo, "-M", *comparison)
        for number, text in _new_lines(repo, file)
    ]
    return Additions(lines, repo.fields("diff", "-M", "-z", "--name-only", "--diff-filter=ACR", *comparison, "--"))


def _new_lines(repo: Repo, file: FilePatch) -> list[tuple[int, str]]:
    """List a file's new lines. Git calls text binary for an attribute or a NUL byte, so that is not taken on trust."""
    if not (file.is_binary and file.blob):
        text, hunks = file.split()
        lines = runner.as_text(text).split("\n")
        return [pair for hunk in hunks for pair in enumerate(lines[hunk.added], hunk.new_start + 1)]
    content = repo.blob(file.blob) if repo.sizes([file.blob])[file.blob] <= _MAX_UNDIFFED_BYTES else b""
    if b"\0" in content and "\ufffd" in content.decode(errors="replace"):
        return []
    old = set(repo.text(file.old_blob).split("\n"))
    return [(number, text) for number, text in enumerate(decode(content).split("\n"), 1) if text not in old]
