"""The git merge driver."""

from pathlib import Path

from backlog_memory.backlog.trees import check_size
from backlog_memory.base import console
from backlog_memory.base.text import decode, encode
from backlog_memory.memory import conflicts
from backlog_memory.memory.merge import belong_together, merge

CONFLICT = 10  # not 1, which is also how Python dies; the configured command tells the two apart


_CLASH = "both sides changed one entry. Choose between the markers, then `git add` the file."
_MISPAIRED = "git paired the memories of two different tasks. `backlog-memory resolve` keeps both, each with its own."


def run(base_file: str, our_file: str, their_file: str, marker_size: str, path: str) -> int:
    contents = [Path(name).read_bytes() for name in (base_file, our_file, their_file)]
    check_size(path, max(map(len, contents)))
    base, ours, theirs = map(decode, contents)
    if "/memory/knowledge/" in f"/{path}" or belong_together(base, ours, theirs):
        text, clashes = merge(base, ours, theirs, int(marker_size))
        problem = _CLASH if clashes else ""
    else:
        text = conflicts.marked(ours, theirs, int(marker_size))
        problem = _MISPAIRED
    if problem:
        console.remark(f"{path}: {problem}")
    Path(our_file).write_bytes(encode(text, like=contents[1]))
    return CONFLICT if problem else 0
