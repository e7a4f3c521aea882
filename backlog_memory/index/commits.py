"""Keeping the index in step with HEAD. Only the commits in which the two differ are read, or forgotten."""

from collections.abc import Callable

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import short_hash
from backlog_memory.git.head import head_id, shallow_ends
from backlog_memory.git.repo import Repo
from backlog_memory.index import rows
from backlog_memory.index.schema import Database, NotReadyError

_FEW = 200  # as many as are read in one go, or in a hurry
_LOOK_BACK = (_FEW, 5_000, -1)


def catch_up(project: Project, repo: Repo, db: Database, *, hurried: bool, meanwhile: Callable[[], None]) -> None:
    """`meanwhile` is other work, which may be called for while git is busy."""
    _check_basis(db, short_hash(f"{project.prefix} {shallow_ends(repo)}"))
    head, tip = head_id(repo), _tip(db)
    if head == tip:
        return
    if head is None:
        _forget_after(db, 0)
        return
    from backlog_memory.index import reading  # with the readers, which most runs do not need

    reader = reading.Reader(project, repo, db, meanwhile)
    if tip and reader.extend(tip, head, _FEW):
        return
    _forget_after(db, _last_shared(repo, db, head, _LOOK_BACK[:1] if hurried else _LOOK_BACK))
    reader.read(_tip(db), head, _FEW if hurried else None)


def _check_basis(db: Database, basis: str) -> None:
    """A new prefix changes whose each commit is, and deepening a shallow clone changes where history begins."""
    if db.execute("SELECT basis FROM history").fetchone() != (basis,):
        _forget_after(db, 0)
        db.execute("DELETE FROM history")
        db.execute("INSERT INTO history VALUES (?)", (basis,))


def _tip(db: Database) -> str | None:
    row = db.execute("SELECT id FROM commits ORDER BY seq DESC LIMIT 1").fetchone()
    return str(row[0]) if row else None


def _last_shared(repo: Repo, db: Database, head: str, depths: tuple[int, ...]) -> int:
    """Where the two lines of first parents part. Everything up to there landed in the same order on both."""
    for depth in depths if _tip(db) else ():
        line = set(repo.run("rev-list", "--first-parent", f"--max-count={depth}", head, "--").split())
        for seq, commit_id in db.execute("SELECT seq, id FROM commits WHERE mainline ORDER BY seq DESC"):
            if commit_id in line:
                return int(seq)
        if len(line) != depth:
            return 0
    if _tip(db):
        raise NotReadyError
    return 0


def _forget_after(db: Database, seq: int) -> None:
    if db.execute("DELETE FROM commits WHERE seq > ?", (seq,)).rowcount:
        db.execute("DELETE FROM changes WHERE seq > ?", (seq,))
        rows.remove(db, "seq > ?", seq)
