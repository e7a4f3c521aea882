"""What a change did to the lines of each file: which it rewrote, and which it only moved, also between files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import readable
from backlog_memory.git.patch import FilePatch
from backlog_memory.git.repo import RAW_DIFF, Change, Repo, parse_changes
from backlog_memory.history import lines
from backlog_memory.history.files import MAX_BYTES, Blobs, is_source, language_of, read_file
from backlog_memory.history.lines import Comparison, Edit, Key, Pool

Line = tuple[str, int]  # a path, and a line counted from 0

_MAX_GROWN_BYTES = 8 * MAX_BYTES  # of a file that was source text before the change

# Long strings and comments, and whatever must be passed over since none begins in it.
_LONG_OPENINGS = (b"/*", b'"""', b"'" * 3)
_SHORT_STRINGS = rb"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"""
_LONG_COMMENT = regex(rb"(?s)/\*.*?\*/" + _SHORT_STRINGS + rb"`[^`]*`|//[^\n]*")
_LONG_TEXT = {
    "py": regex(rb'(?s)""".*?"""|' + rb"'''.*?'''" + _SHORT_STRINGS + rb"#[^\n]*"),
    **dict.fromkeys(("c", "js", "java", "go", "rs", "cs", "swift", "php", "dart", "css", "sql"), _LONG_COMMENT),
}

_BY_INDENT = ("py", "yml", "rb", "sh", "ex", "exs", "lua", "hs", "elm", "nim", "coffee", "gd", "jl", "bzl", "pug")
_INTERPOLATING = ("sh", "php", "pl", "ps1")  # where `$name` means something in double quotes alone
_COMMENTS = {
    b"#": ("py", "yml", "rb", "sh", "ex", "exs", "toml", "nim", "r", "pl", "tf", "nix", "ps1", "cmake", "jl", "bzl"),
    b"//": ("c", "js", "java", "go", "rs", "cs", "swift", "php", "dart", "zig", "proto"),
}


class FileDiff:
    """One file before and after a change. A side on which it is absent has an empty path."""

    def __init__(self, old_path: str, old: bytes, path: str, new: bytes) -> None:
        self.old_path, self.old, self.path, self.new = old_path, old, path, new
        self.name = path or old_path

    @cached_property
    def old_keys(self) -> list[Key]:
        return lines.keys_of_file(self.old)

    @cached_property
    def keys(self) -> list[Key]:
        return lines.keys_of(self.new)

    @cached_property
    def comparison(self) -> Comparison:
        return lines.compare(lines.edits_between(self.old_keys, self.keys))

    @cached_property
    def old_quoted(self) -> set[int]:
        return _quoted_lines(self.old_path, self.old)

    @cached_property
    def quoted(self) -> set[int]:
        return _quoted_lines(self.path, self.new)


def _quoted_lines(path: str, content: bytes) -> set[int]:
    """Return the lines that begin inside a string or a comment of several lines."""
    pattern, found, line, at = _LONG_TEXT.get(language_of(path)), set[int](), 0, 0
    for text in (one for one in pattern.finditer(content) if one[0].startswith(_LONG_OPENINGS)) if pattern else ():
        line, at = line + content.count(b"\n", at, text.start()), text.start()
        found.update(range(line + 1, line + 1 + text[0].count(b"\n")))
    return found


class Summary(NamedTuple):
    """What is kept of a whole change."""

    added: dict[str, int]  # how many lines of code, by file
    moves: dict[Line, Line]  # where each line came from


def summarize(files: Iterable[tuple[str, str, Comparison]]) -> Summary:
    """Sum up the comparisons of a change, each of which comes with its file's old and new path."""
    listed, pools, summary = list(files), dict[str, Pool[Line]](), Summary({}, {})
    for old_path, _, comparison in listed:
        pool = pools.setdefault(language_of(old_path), Pool())
        pool.keys += [*comparison.removed.values(), b""]  # no run goes on into the next file
        pool.values += [(old_path, line) for line in (*comparison.removed, -1)]
    for _, path, comparison in listed:
        summary.added[path] = len(comparison.added)
        if len(listed) > 1 and language_of(path) in pools:
            arrivals = pools[language_of(path)].take(comparison.added, lines.MOVED_BETWEEN_FILES)
            summary.moves.update({(path, line): origin for line, origin in arrivals.items()})
    return summary


def summary_of(files: Iterable[FileDiff]) -> Summary:
    return summarize((file.old_path, file.path, file.comparison) for file in files)


def comparison_of(patch: FilePatch) -> Comparison:
    text, hunks = patch.split()
    keys = lines.keys_of(text)
    return lines.compare([Edit(old, keys[removed], new, keys[added]) for old, removed, new, added in hunks])


def changed_files(repo: Repo, *comparison: str, pathspecs: Sequence[str] = ()) -> list[Change]:
    """List what `git diff` does for these revisions. Against the work tree, untracked files count as added."""
    changes = parse_changes(repo.fields("diff", *RAW_DIFF, "--ignore-submodules", *comparison, "--", *pathspecs))
    is_work_tree = len(comparison) == 1 and comparison[0] != "--cached"
    found = {change.path: change for change in changes if change.old or change.new}
    untracked = ("ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs)
    for path in repo.fields(*untracked) if is_work_tree else ():
        found[path] = found.get(path, Change(path, None, None))._replace(new="0")
    return list(found.values())


def read(repo: Repo, changes: Sequence[Change]) -> list[FileDiff]:
    """Read both sides of each change. A file that was no source text before, or is none if new, has no lines.

    What a change does to a source file cannot take it out of sight: not an attribute, a NUL byte or a notice.
    """
    blobs = Blobs(repo)
    sizes = repo.sizes({blob for one in changes for blob in (one.old, one.new) if blob and _is_stored(blob)})

    def content(path: str, blob: str | None, limit: int) -> bytes:
        if blob and _is_stored(blob):
            return blobs.read(path, blob) if sizes[blob] <= limit else b"\0"
        return read_file(repo.root / path, limit + 1) or b"" if blob else b""

    files = []
    for path, old_blob, new_blob, _ in changes:
        old = content(path, old_blob, MAX_BYTES)
        new = content(path, new_blob, _MAX_GROWN_BYTES if old_blob and b"\0" not in old else MAX_BYTES)
        if not (old_blob and new_blob and old == new != b"\0"):  # git lists a file whose time alone has changed
            sides = (old, new) if is_source(path, old if old_blob else new) else (b"", b"")
            files.append(FileDiff(readable(path) * bool(old_blob), sides[0], readable(path) * bool(new_blob), sides[1]))
    return files


def _is_stored(blob: str) -> bool:
    """Tell a blob from the zeros by which git means the work tree's file."""
    return bool(blob.strip("0"))


def with_renames(files: list[FileDiff]) -> Iterator[FileDiff]:
    """Join each new file with a deleted one of its language, if it has at least half of that one's lines."""
    deleted = {file: None for file in files if not file.path}
    holders = {(language_of(file.name), key): file for file in deleted for key in file.old_keys if key}
    for file in (file for file in files if file.path):
        language = language_of(file.path)
        shared = (
            Counter(holders.get((language, key)) for key in set(file.keys)) if holders and not file.old_path else {}
        )
        old = max((one for one in shared if one and one in deleted), key=shared.__getitem__, default=None)
        if old and 2 * shared[old] >= len(set(filter(None, old.old_keys))):
            del deleted[old]
            yield FileDiff(old.old_path, old.old, file.path, file.new)
        else:
            yield file
    yield from deleted


class Rewrite(NamedTuple):
    """What a change does to one file. Lines are counted from 0."""

    file: FileDiff
    removed: dict[int, int]  # each old line that is gone for good, with the new line that has taken its place
    replaced: set[int]  # those of them for which something else came
    fresh: dict[int, Key]


def rewrites_of(files: Sequence[FileDiff], only: Sequence[Key] = ()) -> list[Rewrite]:
    """Work out a whole change, or with `only` just that of the lines which hold one of those parts."""
    olds, news = {file.old_path: file for file in files}, {file.path: file for file in files}
    moves = {
        (path, at): (source, was)
        for (path, at), (source, was) in summary_of(files).moves.items()
        if at not in news[path].quoted or was in olds[source].old_quoted  # a copy in a docstring is no longer that code
    }
    departures, found = set(moves.values()), []

    def counts(key: Key) -> bool:
        return not only or any(part in key for part in only)

    for file in files:
        edits, _, _, gone, came = file.comparison
        fresh = {at: key for at, key in came.items() if (file.path, at) not in moves and counts(key)}
        removed, replaced = dict[int, int](), set[int]()
        for edit in (edit for edit in edits if not _rewords_a_comment(file, edit)):
            old = range(edit.old_start, edit.old_start + len(edit.removed))
            own = [at for at in old if at in gone and (file.old_path, at) not in departures and counts(gone[at])]
            removed |= {at: lines.line_after([edit], at) for at in own}
            replaced.update(own if any(edit.new_start + at in fresh for at in range(len(edit.added))) else ())
        shifted = {old: new for old, new in _changed_in_place(file) if counts(file.old_keys[old])}
        found.append(Rewrite(file, removed | shifted, replaced | set(shifted), fresh))
    return found


def _rewords_a_comment(file: FileDiff, edit: Edit) -> bool:
    """Tell whether an edit replaces comments with comments. A directive, as in `//go:build`, has no blank after it."""
    mark = next((mark for mark, languages in _COMMENTS.items() if language_of(file.name) in languages), None)
    if not (mark and any(edit.added) and all(key.startswith(mark) for key in (*edit.removed, *edit.added) if key)):
        return False
    if edit.old_start in file.old_quoted and mark == b"#":
        return False
    old = file.old.split(b"\n")[edit.old_start : edit.old_start + len(edit.removed)]
    return all(line.lstrip().lstrip(mark + b"!")[:1].strip() == b"" and line[:2] != b"#!" for line in old)


def _changed_in_place(file: FileDiff) -> Iterator[tuple[int, int]]:
    """Yield the old and the new number of each line that stays, and yet means something else.

    It is indented into or out of a block, put into a long comment or string, or its blanks or quotes matter.
    """
    if not (file.old and file.new):
        return
    before, after, language = file.old.split(b"\n"), file.new.split(b"\n"), language_of(file.name)
    edits, kept, *_ = file.comparison
    changed, moved = Counter(before) - Counter(after), {old: new for new, old in kept.items()}
    edited = {at for edit in edits for at in range(edit.old_start, edit.old_start + len(edit.removed))} - moved.keys()
    quoted = {after[at] for at in file.quoted}
    stays = (at for at, line in enumerate(before[: len(file.old_keys)]) if line in changed or line in quoted)
    pairs = (
        (at, moved[at] if at in moved else lines.line_after(edits, at))
        for at in stays
        if at not in edited and lines.has_code(file.old_keys[at])
    )
    shifted = []
    for old, new in (pair for pair in pairs if file.old_keys[pair[0]] == file.keys[pair[1]]):
        was, now = before[old].strip(), after[new].strip()
        is_text = language == "py" and old in file.old_quoted
        is_requoted = language in _INTERPOLATING and b"$" in was and was.count(b"'") != now.count(b"'")
        if (new in file.quoted and old not in file.old_quoted) or (is_text and was != now) or is_requoted:
            yield old, new
        elif _indent(before[old]) != _indent(after[new]):
            shifted.append((old, new))
    if shifted:
        sides = (file.old_keys, before), (file.keys, after)
        depths = [_depths_by_indent(*side) if language in _BY_INDENT else _depths_by_braces(side[0]) for side in sides]
        yield from ((old, new) for old, new in shifted if depths[0][old] != depths[1][new])


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))


def _depths_by_braces(keys: list[Key]) -> list[int]:
    """Count the blocks around each line."""
    depths, braces = [], 0
    for key in keys:
        depths.append(braces - key.startswith(b"}"))
        code = key.partition(b"//")[0]
        braces = max(braces + code.count(b"{") - code.count(b"}"), 0)
    return depths


def _depths_by_indent(keys: list[Key], text: list[bytes]) -> list[int]:
    """Count the blocks around each line. Within brackets, and for a comment, the indent says nothing."""
    depths, open_indents, brackets = [], [0], 0
    for key, indent in zip(keys, map(_indent, text), strict=False):
        if key and not brackets and not key.startswith(b"#"):
            open_indents = [*(one for one in open_indents if one < indent), indent]
        depths.append(len(open_indents))
        code = key.partition(b"#")[0]
        brackets = max(brackets + sum(map(code.count, b"([{")) - sum(map(code.count, b")]}")), 0)
    return depths
