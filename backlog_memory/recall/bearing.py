"""How surely a note bears on a file, from 0 to 1."""

from backlog_memory.backlog.project import Project
from backlog_memory.notes.note import Note
from backlog_memory.recall.index import Database

CITED = 1.0
FOLDER = 0.6
FLOOR = 0.3


class Bearing:
    def __init__(self, project: Project, db: Database, path: str) -> None:
        self.project, self.db, self.path = project, db, path

    def of_citing(self, note: Note) -> float:
        return CITED

    def of(self, note: Note, size: int) -> float:
        return 0.5 if note.source == "commit" or size < 4 else 0.1
