"""Reviewing the edits that an agent has just made."""

from collections.abc import Sequence

from backlog_memory.base.text import encode
from backlog_memory.history import lines, source
from backlog_memory.history.diffs import FileDiff
from backlog_memory.history.lines import Key
from backlog_memory.index import Index
from backlog_memory.review.rewrites import Rewrite, rewrites_of

Replacements = Sequence[tuple[str, str]]  # old and new text

_MAX_PARTS = 200  # an edit of more lines than this is taken for all that has changed in its file


def rewrite_of(index: Index, path: str, replacements: Replacements) -> Rewrite:
    """Work out an edit against HEAD, as of which the index must be. Without replacements, all that differs counts."""
    old, new = index.files.content(path), source.read_file(index.project.top / path)
    sides = (old or b"", new or b"") if source.is_source(path, old or new or b"") else (b"", b"")
    parts = _parts(replacements)
    file = FileDiff(path * (old is not None), sides[0], path * (new is not None), sides[1])
    return rewrites_of([file], parts if len(parts) <= _MAX_PARTS else ())[0]


def _parts(replacements: Replacements) -> list[Key]:
    """List the lines, or parts of lines, that some replacements take out or put in."""
    sides = ((set(lines.keys_of(encode(old))), set(lines.keys_of(encode(new)))) for old, new in replacements)
    return [key for old, new in sides for key in old ^ new if lines.has_code(key)]
