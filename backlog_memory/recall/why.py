"""The tasks and commits that made a file, a line or a folder what it is, each with its reasons."""

import os
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import counted, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.git.head import is_partial, shallow_ends
from backlog_memory.git.repo import Repo
from backlog_memory.notes.masking import Masked, masked
from backlog_memory.notes.note import KINDS, short_commit
from backlog_memory.recall import about, index, surviving
from backlog_memory.recall.bearing import Candidate
from backlog_memory.recall.file import File, Folder
from backlog_memory.recall.origins import Origin, Origins
from backlog_memory.recall.target import split_line
from backlog_memory.recall.trails import Trails

_SNIPPET_CHARS = 300
_MOST_SENTENCES = 3


class Reason(NamedTuple):
    note: Masked
    stale: bool
    superseded: bool

    def as_json(self) -> dict[str, Any]:
        return self.note.as_json() | (
            {"stale": self.stale, "superseded": True} if self.superseded else {"stale": self.stale}
        )


class Story(NamedTuple):
    """One task, commit or knowledge entry. Its texts are masked."""

    task_id: str
    title: str
    score: float
    kind: str  # task, memory, knowledge or commit: where its first note is from, or else what it is
    path: str  # the file in which to read on; empty for a commit
    date: str
    commits: list[str]
    share: float  # of the file's lines, or of the changes in a folder
    wrote_line: bool
    reused: bool
    notes: list[Reason]

    def as_json(self) -> dict[str, Any]:
        snippet = shorten(self.notes[0].note.text, _SNIPPET_CHARS) if self.notes else ""
        figures = {"score": round(self.score, 3), "share": round(self.share, 3), "date": self.date or None}
        return self._asdict() | figures | {"snippet": snippet, "notes": [reason.as_json() for reason in self.notes]}


class Answer(NamedTuple):
    path: str
    line: int | None
    is_folder: bool
    stories: list[Story]
    more: int  # than the limit allowed
    remarks: list[str]


def why(project: Project, typed: str, limit: int = 10, *, with_superseded: bool = False) -> Answer:
    path, line = split_line(project, typed)
    return index.consult(project, lambda db: _Inquiry(project, db, path, line).answer(limit, with_superseded))


class _Inquiry:
    def __init__(self, project: Project, db: index.Database, path: str, line: int | None) -> None:
        self.project, self.line, self.gate = project, line, Gate(project)
        self.remarks = _gaps_in(project.repo)
        self.file = self._locate(db, path)
        self.origins = Origins(self.file)
        self.all_lines = 0

    def answer(self, limit: int, with_superseded: bool) -> Answer:
        self._check_line()
        self.origins.add_work(touch for touch in self.file.touches if touch.is_work)
        self._weigh_lines()
        self.origins.add_citations()
        self.origins.add_notes(about.reasons(self.file, with_superseded=with_superseded))
        ranked = self.origins.ranked()
        if not ranked:
            self._explain_silence()
        stories = [self._story(origin) for origin in ranked[:limit]]
        remarks = [self.gate.outgoing(remark) for remark in self.remarks]
        return Answer(self.file.path, self.line, isinstance(self.file, Folder), stories, len(ranked[limit:]), remarks)

    def _locate(self, db: index.Database, path: str) -> File:
        """Someone may type a file's old name, or only the end of its path."""
        trails, on_disk = Trails(self.project, db), self.project.top / path
        if os.path.isdir(on_disk) or (not os.path.lexists(on_disk) and not trails.of(path) and trails.below(path)):
            return Folder(self.project, db, path, trails)
        meant = path if os.path.lexists(on_disk) else trails.meant_by(path) or path
        now = trails.now(meant)
        if now and now != meant:
            self.remarks.append(f"{meant} is now {now}.")
        elif not now and trails.of(meant):
            self.remarks.append(f"{meant} was deleted in {short_commit(trails.of(meant)[0].commit)}.")
        return File(self.project, db, now or meant, trails)

    def _check_line(self) -> None:
        on_disk = self.project.top / self.file.path
        if self.line is not None and isinstance(self.file, Folder):
            raise UsageError(f"{self.file.path} is a folder, which has no lines. Leave out the number.")
        if self.line is not None and on_disk.is_file():
            with on_disk.open("rb") as opened:
                length = sum(1 for _ in opened)
            if not 1 <= self.line <= length:
                raise UsageError(f"{self.file.path} has {counted(length, 'line')}. Give the number of one of them.")

    def _weigh_lines(self) -> None:
        """Where there are no lines to go by, each change counts as one."""
        by_commit = self._blame() or self.file.changes_by_commit()
        self.origins.add_lines(by_commit)
        self.all_lines = sum(by_commit.values()) if self.blamed or isinstance(self.file, Folder) else 0

    def _blame(self) -> dict[str, int]:
        repo, self.blamed = self.project.repo, False
        if not repo or isinstance(self.file, Folder) or not self.file.is_committed:
            return {}
        try:
            if self.line is not None:
                self._find_writer(repo, self.line)
            by_commit = surviving.lines_by_commit(repo, self.file)
        except GitError as error:
            cause = "the clone lacks its earlier versions" if is_partial(repo) else error
            self.remarks.append(f"Who wrote which line of {self.file.path} is not known: {cause}.")
            return {}
        self.blamed = bool(by_commit)
        return by_commit

    def _find_writer(self, repo: Repo, line: int) -> None:
        commit = surviving.writer_of(repo, self.file, line)
        if commit is None:
            self.remarks.append(f"Line {line} is not committed yet, so this is about the whole file.")
        elif commit in shallow_ends(repo):
            self.remarks.append(f"Line {line} is as old as this clone's history, so this is about the whole file.")
        else:
            self.origins.add_line(commit)

    def _explain_silence(self) -> None:
        path, sweeps = self.file.path or ".", [touch for touch in self.file.touches if touch.swept]
        if sweeps:
            first = f"{short_commit(sweeps[-1].commit)} ({sweeps[-1].subject})"
            self.remarks.append(f"Only sweeps over many files have changed {path}, beginning with {first}.")
        elif os.path.lexists(self.project.top / path):
            self.remarks.append(f"No commit, task or note speaks of {path} yet.")
        else:
            self.remarks.append(f"There is no {path}, here or in the history. Check the path.")

    def _story(self, origin: Origin) -> Story:
        doc, shelf = origin.doc, self.file.shelf
        chosen = about.shortlist(origin.candidates, _MOST_SENTENCES)
        chosen.sort(key=lambda one: (one.superseded, KINDS.index(one.note.kind)))
        source = chosen[0].home if chosen and chosen[0].home.kind != "commit" else doc
        dates = [touch.date for touch in origin.touches[:1]] or [one.note.date for one in chosen]
        created = clock.iso(doc.created)[:10] if doc and doc.created else ""
        return Story(
            self.gate.outgoing(doc.task_id) if doc else origin.commits[0],
            self.gate.outgoing(shelf.title(doc) if doc else origin.touches[0].subject),
            origin.score,
            source.kind if source else "commit",
            self.gate.outgoing(self.project.display(source.path)) if source else "",
            max(dates, default="") or created,
            origin.commits,
            origin.lines / self.all_lines if self.all_lines else 0,
            origin.wrote_line,
            bool(doc and shelf.is_reused(doc)),
            list(map(self._reason, chosen)),
        )

    def _reason(self, candidate: Candidate) -> Reason:
        found = about.describe(self.file, candidate)
        return Reason(masked(found.note, self.gate.masker(found.whole)), bool(found.stale), candidate.superseded)


def _gaps_in(repo: Repo | None) -> list[str]:
    if repo and shallow_ends(repo):
        return ["This is a shallow clone, so older work is missing. `git fetch --unshallow` brings it."]
    if repo and is_partial(repo):
        return ["This is a partial clone, and nothing was fetched, so older work may be missing."]
    return []
