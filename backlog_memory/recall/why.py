"""The decisions and tasks behind a file."""

import os
import sqlite3
from pathlib import Path

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UsageError
from backlog_memory.git import history
from backlog_memory.git.repo import Repo, literal
from backlog_memory.recall import index
from backlog_memory.recall.search import Hit, hit_for, quote

# A note about the file says most, then the task's own list of files, then a commit that names the task.
_EVIDENCE = {"memory": 3.0, "knowledge": 3.0, "task": 2.0, "commit": 1.0}


def _repo_path(project: Project, typed: str) -> str:
    """From the current folder, or failing that from the top, as notes write it."""
    here, from_top = Path(os.path.normpath(Path.cwd().resolve() / typed)), Path(os.path.normpath(project.top / typed))
    path = from_top if not here.exists() and from_top.exists() else here
    if project.top not in path.parents:
        raise UsageError(f"{typed} is not inside the repository. Give the path of one of its files or folders.")
    return path.relative_to(project.top).as_posix()


def why(project: Project, typed: str, limit: int = 10) -> list[Hit]:
    path = _repo_path(project, typed)
    messages, earlier_names = _trail(project.repo, path) if project.repo else ([], [])
    below_root = [
        (project.top / name).relative_to(project.root).as_posix()
        for name in [path]
        if project.root in (project.top / name).parents
    ]
    names = list(dict.fromkeys([path, *earlier_names, *below_root]))
    committed = list(dict.fromkeys(key for message in messages for key in ids.mentioned(message, project.prefix)))

    def question(db: sqlite3.Connection) -> list[Hit]:
        evidence = _citing(db, names)
        for age, key in enumerate(committed):
            speaker = db.execute(
                "SELECT id FROM docs WHERE key = ? AND +kind IN ('memory', 'task') ORDER BY kind", (key,)
            ).fetchone()
            if speaker:
                doc, score = evidence.get(key, (speaker[0], 0.0))
                evidence[key] = (doc, score + _EVIDENCE["commit"] / (1 + age / 100))
        best = sorted(evidence.values(), key=lambda found: -found[1])[:limit]
        return [hit_for(project, db, doc, score, " OR ".join(map(quote, names))) for doc, score in best]

    return index.consult(project, question)


def _citing(db: sqlite3.Connection, names: list[str]) -> dict[str, tuple[int, float]]:
    """For each task, the document that speaks for it and the weight of all that cite the path or a file under it."""
    citing = (
        "SELECT id, kind, key FROM facets JOIN docs ON id = doc WHERE facet = 'file' AND (value = ? OR value "
        "BETWEEN ? AND ?)"
    )
    rows = {row for name in names for row in db.execute(citing, (name, name + "/", name + "/\U0010ffff"))}
    evidence: dict[str, tuple[int, float]] = {}
    for doc, kind, key in sorted(rows, key=lambda row: (row[1], row[0])):
        speaker, score = evidence.get(key, (doc, 0.0))
        evidence[key] = (speaker, score + _EVIDENCE[kind])
    return evidence


def _trail(repo: Repo, path: str) -> tuple[list[str], list[str]]:
    """The messages of the commits that touched a path, newest first, and the names that a file has had."""
    follow = ["-s"] if (repo.root / path).is_dir() else ["--follow", "-M"]
    commits = history.log(repo, "-500", *follow, "HEAD", pathspecs=[literal(path)])
    return [commit.message for commit in commits], [change.path for commit in commits for change in commit.changes]
