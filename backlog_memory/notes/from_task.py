"""The sentences of a task's notes, summary and comments that a later reader needs."""

import re

from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.text import one_line, short_hash
from backlog_memory.notes.citations import citations
from backlog_memory.notes.cues import Cues
from backlog_memory.notes.note import Note


def read(task: Task, cues: Cues | None = None) -> list[Note]:
    cues = cues or Cues()
    moment = clock.parse(frontmatter.text_of(task.fields, "updated_date") or task.created)
    date = clock.iso(moment)[:10] if moment else ""
    sections = re.findall(r"(?ims)^## (?:Implementation Notes|Final Summary|Comments)\s*?$(.*?)(?=^## |\Z)", task.body)
    sentences = [one_line(part).lstrip("-* ") for text in sections for part in re.split(r"\n|(?<=[.!?]) ", text)]
    return [
        Note(f"{task.id}#{short_hash(text)}", kind, text, "task", task.id, date, tuple(citations(text)))
        for text in dict.fromkeys(sentences)
        if (kind := cues.kind_of(text))
    ]
