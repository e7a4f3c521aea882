"""Working out which commit wrote each line of a file, by replaying the file's changes from the oldest.

Unlike `git blame` this walks no history, since the index knows the changes, and it can go on from an earlier result.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from backlog_memory.base.text import readable
from backlog_memory.git import patch
from backlog_memory.git.patch import FilePatch
from backlog_memory.git.repo import Repo, literal
from backlog_memory.history import lines
from backlog_memory.history.commits import BULK_FILES, FileChange
from backlog_memory.history.lines import Edit, Key
from backlog_memory.history.moves import ChangedLines, Moves, changed_lines, edits_of
from backlog_memory.history.trace import NOBODY, Trace

_OPEN_BRANCHES = 4  # the versions that a merge's result is compared with
# Only a commit's whole patch shows what it moved between files, and that is dear. These are looked at.
_LATEST_MOVES, _LARGEST_MOVES, _FEWEST_MOVED_LINES = 30, 10, 3


Read = dict[tuple[str, str], ChangedLines]  # the commits whose whole patch has been read, by commit and pathspec


class _Version(NamedTuple):
    keys: list[Key]
    owners: list[int]


def continued(
    repo: Repo, trace: Trace, changes: Sequence[FileChange], ignored: Collection[str], blob: str, read: Read
) -> Trace | None:
    """Bring a trace up to date, or return None if the changes do not simply follow on from it."""
    replay = _Replay(repo, trace, changes, ignored)
    return replay.run(blob, read) if replay.follows_on(blob) else None


def from_start(repo: Repo, changes: Sequence[FileChange], ignored: Collection[str], blob: str, read: Read) -> Trace:
    """Trace a file through its changes, oldest first, to a blob. Without one, to the last change's."""
    return _Replay(repo, Trace.empty(), changes, ignored).run(blob, read)


class _Replay:
    def __init__(self, repo: Repo, trace: Trace, changes: Sequence[FileChange], ignored: Collection[str]) -> None:
        self.repo, self.trace, self.changes, self.ignored = repo, trace, changes, ignored
        self.names = {name for change in changes for name in (change.path, change.other) if name}
        found = patch.of_commits(repo, [change.commit.id for change in changes], [*map(literal, self.names)])
        self.steps = [(one, step) for one in changes if (step := self._step(one, found.get(one.commit.id, [])))]
        self.last_blob = trace.blob
        self.versions = {trace.blob: _Version(trace.keys, trace.owners)} if trace.blob else {}
        self.tips = dict(self.versions)  # those that no change has yet built on
        self.uses = Counter(step.old_blob for _, step in self.steps)
        self.last_owners: dict[Key, int] = {}  # of every line that the file has had

    def follows_on(self, blob: str) -> bool:
        olds, news = [step.old_blob for _, step in self.steps], [step.blob for _, step in self.steps]
        return [*olds, blob] == [self.trace.blob, *news] and not any(one.commit.is_revert for one in self.changes)

    def run(self, blob: str, read: Read) -> Trace:
        moves = self._moves(read)
        for change, step in self.steps:
            self._apply(change, step, Moves(self.names, moves.get(change.commit.id, {})))
        blob = blob or self.last_blob
        keys, owners = self._version(blob)
        return self.trace._replace(blob=blob, keys=keys, owners=owners)

    def _step(self, change: FileChange, patches: list[FilePatch]) -> FilePatch | None:
        """Return a change's patch. It has none if it only deleted the file, or changed white space or a binary."""
        own = next((file for file in patches if readable(file.path) == change.path), None)
        source = next((file for file in patches if readable(file.old_path) == change.other and not file.path), None)
        return own._replace(old_path=source.old_path, old_blob=source.old_blob) if own and source else own

    def _moves(self, read: Read) -> dict[str, ChangedLines]:
        sizes = {
            change.commit.id: size
            for change, step in self.steps
            if 1 < change.commit.size <= BULK_FILES * (1 if step.old_path else 6) and change.status != "moved"
            if (size := max((max(len(hunk.added), len(hunk.removed)) for hunk in step.hunks), default=0))
            >= _FEWEST_MOVED_LINES
        }
        wanted = {*list(sizes)[-_LATEST_MOVES:], *sorted(sizes, key=lambda one: -sizes[one])[:_LARGEST_MOVES]}
        suffix = self.changes[-1].path.rpartition(".")[2] if wanted and "." in self.changes[-1].path else ""
        alike = f"*.{suffix}" if suffix.isalnum() else "*"
        unread = sorted(one for one in wanted if (one, alike) not in read)
        patches = patch.of_commits(self.repo, unread, [alike])
        read |= {(one, alike): changed_lines(patches.get(one, [])) for one in unread}
        return {one: read[one, alike] for one in wanted}

    def _apply(self, change: FileChange, step: FilePatch, moves: Moves) -> None:
        old, edits = self._version(step.old_blob if step.old_path else ""), edits_of(step)
        if step.old_path and step.old_path != step.path:
            edits = lines.edits_between(old.keys, [key for edit in edits for key in edit.added])
        keys = list(old.keys)
        for edit in reversed(edits):
            keys[edit.old_start : edit.old_start + len(edit.removed)] = edit.added
        writer, kept = self._writer(change), lines.survivors(edits)
        if change.is_bulk or change.commit.id in self.ignored:
            self._pass_on(edits, kept, always=change.commit.id in self.ignored)
        owners = lines.carried(old.owners, edits, kept.origins, writer)
        movers: dict[str, int] = {}
        for number, source in moves.arrivals(edits):
            if owners[number] == writer:
                owners[number] = movers[source] = movers.get(source) or self._writer(change, source)
        for edit in edits:
            for number, key in enumerate(edit.added, edit.new_start):
                if change.commit.is_revert and owners[number] == writer:  # it gives lines back to whoever wrote them
                    owners[number] = self.last_owners.get(key, writer)
                if owners[number] == writer and lines.says_something(key):
                    self.trace.lost.setdefault(writer, {})
                self.last_owners[key] = owners[number]
        departed = dict(moves.departures(edits))
        self.trace.destinations.extend(sorted(set(departed.values()).difference(self.trace.destinations)))
        self._count_losses(old, (at for at in lines.removed_by(edits, kept) if at not in departed), writer)
        self._remember(step, _Version(keys, owners))

    def _writer(self, change: FileChange, source: str = "") -> int:
        self.trace.commits.append(change.commit.id)
        if source:
            self.trace.sources[len(self.trace.commits) - 1] = source
        return len(self.trace.commits) - 1

    @staticmethod
    def _pass_on(edits: Sequence[Edit], kept: lines.Survivors, *, always: bool) -> None:
        """Leave the lines that a bulk commit replaces one for one with their earlier writers."""
        for old, removed, new, added in edits:
            if removed and added and (always or len(removed) == len(added)):
                for at in range(len(added)):
                    kept.origins.setdefault(new + at, old + at * len(removed) // len(added))
                kept.old_lines.update(range(old, old + len(removed)))

    def _count_losses(self, old: _Version, removed: Iterable[int], writer: int) -> None:
        for number in removed:
            losses = self.trace.lost.setdefault(old.owners[number], {})
            losses[writer] = losses.get(writer, 0) + 1

    def _remember(self, step: FilePatch, version: _Version) -> None:
        self.uses[step.old_blob] -= 1
        self.tips.pop(step.old_blob, None)
        self.tips = dict([*self.tips.items(), (step.blob, version)][-_OPEN_BRANCHES:])
        for blob in (step.old_blob, self.last_blob):
            if not self.uses[blob]:
                self.versions.pop(blob, None)
        self.versions[step.blob], self.last_blob = version, step.blob

    def _version(self, blob: str) -> _Version:
        """Return a version. One that no change made is a merge's, and each line is looked for in the open branches."""
        if not blob or blob in self.versions:
            return self.versions.get(blob, _Version([], []))
        keys = lines.keys_of(self.repo.blob(blob))
        known: dict[tuple[Key, ...], int] = {}
        for tip in self.tips.values():
            known.update(zip(_with_neighbours(tip.keys), tip.owners, strict=True))
        owners = [known.get(three, self.last_owners.get(three[1], NOBODY)) for three in _with_neighbours(keys)]
        self.versions[blob] = _Version(keys, owners)
        return self.versions[blob]


def _with_neighbours(keys: list[Key]) -> Iterator[tuple[Key, ...]]:
    return zip([b"", *keys], keys, [*keys[1:], b""], strict=False)
