"""Lines that one change moved between files."""

from collections.abc import Collection, Iterator, Sequence

from backlog_memory.base.text import readable
from backlog_memory.git.patch import FilePatch
from backlog_memory.history import lines
from backlog_memory.history.lines import Edit, Key

ChangedLines = dict[str, tuple[set[Key], set[Key]]]  # what each file lost, and what it gained


def edits_of(file: FilePatch) -> list[Edit]:
    return [
        Edit(old, lines.keys_of_lines(removed), new, lines.keys_of_lines(added))
        for old, removed, new, added in file.hunks
    ]


def changed_lines(patches: Sequence[FilePatch]) -> ChangedLines:
    found: ChangedLines = {}
    for file in patches:
        edits = edits_of(file)
        went, came = {key for one in edits for key in one.removed}, {key for one in edits for key in one.added}
        found[readable(file.path or file.old_path)] = went - came, came - went
    return found


class Moves:
    def __init__(self, names: Collection[str], changed: ChangedLines) -> None:
        """Take what a change did to the files other than the one that has these names."""
        others = [(path, *both) for path, both in changed.items() if path not in names]
        self._removed = {key: path for path, went, _ in others for key in went}
        self._added = {key: path for path, _, came in others for key in came}

    def arrivals(self, edits: Sequence[Edit]) -> Iterator[tuple[int, str]]:
        """Yield each new line that came from another file, with that file."""
        for edit in edits if self._removed else ():
            for at in lines.runs_among(edit.added, self._removed, lines.MOVED_BETWEEN_FILES):
                yield edit.new_start + at, self._removed[edit.added[at]]

    def departures(self, edits: Sequence[Edit]) -> Iterator[tuple[int, str]]:
        """Yield each old line that went to another file, with that file."""
        for edit in edits if self._added else ():
            for at in lines.runs_among(edit.removed, self._added, lines.MOVED_BETWEEN_FILES):
                yield edit.old_start + at, self._added[edit.removed[at]]
