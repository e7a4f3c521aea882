"""Asking git for the commits that the index lacks."""

from collections.abc import Callable

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import GitError
from backlog_memory.git import log
from backlog_memory.git.head import is_partial
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.history import order as landing
from backlog_memory.history.order import Landing
from backlog_memory.index.recording import Recorder
from backlog_memory.index.schema import Database, NotReadyError

_BATCH = 2_000
_BATCHES_WORTH_A_BAR = 3


class Reader:
    def __init__(self, project: Project, repo: Repo, db: Database, meanwhile: Callable[[], None]) -> None:
        self.repo, self.recorder, self.meanwhile = repo, Recorder(project, repo, db), meanwhile

    def extend(self, tip: str, head: str, most: int) -> bool:
        """The common case, in one call of git. False unless HEAD is a few commits further along the same line."""
        options = (f"--max-count={most}", "--ignore-missing", head, f"^{tip}")
        coming = log.begin(self.repo, *options)
        self.meanwhile()
        try:
            commits = coming()
        except GitError:
            commits = self._log(*options)
        parents = {commit.id: commit.parents for commit in commits}
        if len(commits) == most or landing.first_parents(head, parents)[-1] != tip:
            return False
        self.recorder.record(landing.in_order(head, parents), commits)
        return True

    def read(self, tip: str | None, head: str, most: int | None) -> None:
        """Everything since an ancestor on HEAD's line of first parents, or since the beginning."""
        limits = [f"--max-count={most + 1 if most else -1}", head, *([f"^{tip}"] if tip else [])]
        listing = self.repo.begin("rev-list", "--parents", *limits, "--")
        self.meanwhile()
        listed = [line.split() for line in listing().splitlines()]
        if most and len(listed) > most:
            raise NotReadyError
        order = landing.in_order(head, {commit: parents for commit, *parents in listed})
        if len(order) > _BATCH:
            self._read_ahead([order[start : start + _BATCH] for start in range(0, len(order), _BATCH)])
        elif order:
            self.recorder.record(order, self._fetch(order))

    def _read_ahead(self, batches: list[list[Landing]]) -> None:
        """Git works on the next batch while this one is stored."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(self._fetch, batches[0])
            for at in console.progress(range(len(batches)), "Reading the history", _BATCHES_WORTH_A_BAR):
                commits = coming.result()
                if at + 1 < len(batches):
                    coming = pool.submit(self._fetch, batches[at + 1])
                self.recorder.record(batches[at], commits)

    def _fetch(self, batch: list[Landing]) -> list[Commit]:
        return self._log("--no-walk=unsorted", "--stdin", stdin="\n".join(step.id for step in batch).encode())

    def _log(self, *options: str, stdin: bytes = b"") -> list[Commit]:
        try:
            return log.read(self.repo, *options, stdin=stdin)
        except GitError:
            if not is_partial(self.repo):
                raise
        return log.read(self.repo, "-s", *options, stdin=stdin)  # a clone without old folders has messages only
