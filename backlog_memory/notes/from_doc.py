"""Reading one of Backlog.md's documents, which is searched and holds no notes."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, frontmatter
from backlog_memory.notes.note import Contents


def read_file(_project: Project, path: str, text: str, _name: str) -> Contents:
    head, body = frontmatter.split(text)
    fields, name = frontmatter.read_flat(head or ""), path.rpartition("/")[2][:-3]
    passages = [passage for passage in map(str.strip, body.split("\n\n")) if passage]
    heading = passages[0].partition("\n")[0][2:] if passages and passages[0].startswith("# ") else name
    return Contents(
        frontmatter.text_of(fields, "id") or ids.leading_id(name) or name,
        frontmatter.text_of(fields, "title") or heading,
        passages,
        created=clock.parse(frontmatter.text_of(fields, "created_date")),
    )
