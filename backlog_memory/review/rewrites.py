"""Which lines a change really takes away, and which it brings. Moving or reformatting a line is neither."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.history import diffs, lines, source
from backlog_memory.history.diffs import FileDiff
from backlog_memory.history.lines import Edit, Key

_BY_INDENT = ("py", "yml", "rb", "sh", "ex", "exs", "lua", "hs", "elm", "nim", "coffee", "gd", "jl", "bzl", "pug")
_COMMENTS = {
    b"#": ("py", "yml", "rb", "sh", "ex", "exs", "toml", "nim", "r", "pl", "tf", "nix", "ps1", "cmake", "jl", "bzl"),
    b"//": ("c", "js", "java", "go", "rs", "cs", "swift", "php", "dart", "zig", "proto"),
}


class Rewrite(NamedTuple):
    """What a change does to one file. Lines are counted from 0."""

    file: FileDiff
    removed: dict[int, int]  # each old line that is gone for good, with the new line that has taken its place
    replaced: set[int]  # those of them for which something else came
    fresh: dict[int, Key]


def rewrites_of(files: Sequence[FileDiff], only: Sequence[Key] = ()) -> list[Rewrite]:
    """Work out a whole change, or with `only` just that of the lines which hold one of those parts."""
    moves = diffs.summary_of(files).moves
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
        shifted = {old: new for old, new in _in_another_block(file) if counts(file.old_keys[old])}
        found.append(Rewrite(file, removed | shifted, replaced | set(shifted), fresh))
    return found


def _rewords_a_comment(file: FileDiff, edit: Edit) -> bool:
    """Tell whether an edit replaces comments with comments. A directive, as in `//go:build`, has no blank after it."""
    mark = next((mark for mark, languages in _COMMENTS.items() if source.language_of(file.name) in languages), None)
    if not (mark and any(edit.added) and all(key.startswith(mark) for key in (*edit.removed, *edit.added) if key)):
        return False
    old = file.old.split(b"\n")[edit.old_start : edit.old_start + len(edit.removed)]
    return all(line.lstrip().lstrip(mark + b"!")[:1].strip() == b"" and line[:2] != b"#!" for line in old)


def _in_another_block(file: FileDiff) -> Iterator[tuple[int, int]]:
    """Yield the old and the new number of each line that stays, but is indented into or out of a block."""
    before, after = file.old.split(b"\n"), file.new.split(b"\n")
    edits, kept, *_ = file.comparison
    changed, moved = Counter(before) - Counter(after), {old: new for new, old in kept.items()}
    edited = {at for edit in edits for at in range(edit.old_start, edit.old_start + len(edit.removed))} - moved.keys()
    stays = (
        at for at, key in enumerate(file.old_keys) if before[at] in changed and at not in edited and lines.has_code(key)
    )
    pairs = ((at, moved[at] if at in moved else lines.line_after(edits, at)) for at in stays)
    if shifted := [
        (old, new)
        for old, new in pairs
        if file.old_keys[old] == file.keys[new] and _indent(before[old]) != _indent(after[new])
    ]:
        by_indent = source.language_of(file.name) in _BY_INDENT
        was, now = (_depths(*side, by_indent=by_indent) for side in ((file.old_keys, before), (file.keys, after)))
        yield from ((old, new) for old, new in shifted if was[old] != now[new])


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))


def _depths(keys: list[Key], text: list[bytes], *, by_indent: bool) -> list[int]:
    """Count the blocks around each line. Within brackets, and for a comment, the indent says nothing."""
    depths, open_indents, brackets = [], [0], 0
    for key, indent in zip(keys, map(_indent, text), strict=False):
        if by_indent and key and brackets <= 0 and not key.startswith(b"#"):
            open_indents = [*(one for one in open_indents if one < indent), indent]
        depths.append(len(open_indents) if by_indent else brackets - key.startswith(b"}"))
        code = key.partition(b"#" if by_indent else b"//")[0]
        opening, closing = (b"([{", b")]}") if by_indent else (b"{", b"}")
        brackets = max(brackets + sum(map(code.count, opening)) - sum(map(code.count, closing)), 0)
    return depths
