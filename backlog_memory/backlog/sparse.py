"""The work tree of a sparse checkout, in which a file that git has not checked out still exists."""

from functools import cached_property
from pathlib import Path

from backlog_memory.backlog.trees import WorkTree, text_of
from backlog_memory.base.files import write_atomic
from backlog_memory.git.line_endings import LineEndings
from backlog_memory.git.repo import Repo, literal


class SparseWorkTree(WorkTree):
    def __init__(self, base: Path, repo: Repo) -> None:
        super().__init__(base, repo.root, LineEndings(repo))
        self._repo = repo

    @cached_property
    def _skipped(self) -> dict[str, str]:
        """The blob of each file that is in the index only."""
        rows = self._repo.fields("ls-files", "-z", "-t", "--stage", "--", literal(self._repo.relative(self.base)))
        entries = (row.partition("\t") for row in rows if row.startswith("S 100"))
        return {
            (self._repo.root / path).relative_to(self.base).as_posix(): meta.split()[2] for meta, _, path in entries
        }

    def is_checked_out(self, path: str) -> bool:
        return path not in self._skipped or super().exists(path)

    def names(self, folder: str) -> list[str]:
        below = (path[len(folder) + 1 :] for path in self._skipped if path.startswith(folder + "/"))
        return list({*super().names(folder), *(path.partition("/")[0] for path in below)})

    def exists(self, path: str) -> bool:
        return path in self._skipped or super().exists(path)

    def read(self, path: str) -> str | None:
        if self.is_checked_out(path):
            return super().read(path)
        return text_of(path, self._repo.blob(self._skipped[path]))

    def move(self, source: str, target: str) -> None:
        """Move a file. The file is checked out first, or git would take its new name for a deleted file."""
        if not self.is_checked_out(source):
            write_atomic(self.locate(source), self._repo.blob(self._skipped[source]))
        super().move(source, target)
        self._skipped.pop(source, None)

    def remove(self, path: str) -> None:
        super().remove(path)
        self._skipped.pop(path, None)
