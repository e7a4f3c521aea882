"""New memories, from the built-in templates or the project's own."""

import os
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import WorkTree
from backlog_memory.base import clock
from backlog_memory.base.errors import NotFoundError
from backlog_memory.base.files import data_path, list_folder, read_text
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.memory import layout
from backlog_memory.memory.entries import Entry, entries_of

DESCRIPTION_CHARS = 600

# The last three are flowspec's names, for projects that bring its templates along.
_SLOT = regex(
    r"\{(task_id|title|task_created|description|created_timestamp|updated_timestamp|task_title|created_date|updated_date)\}"
)
_OPENS_A_BLOCK = regex(r"(?:[-*+#>|<=`~_]+(?:\s+|$)|[#>|<=`~]+|\d+[.)]\s+)+")


class Template(NamedTuple):
    name: str
    source: str
    text: str


def available(project: Project) -> dict[str, Template]:
    built_in = data_path("templates")
    names = sorted(Path(name).stem for name in list_folder(built_in))
    return {name: Template(name, "built-in", read_text(built_in / f"{name}.md")) for name in names} | _own(project)


def _own(project: Project) -> dict[str, Template]:
    found = {}
    beside = WorkTree(project.root, boundary=project.top if project.location else project.root)
    for tree, folder, suffix in ((beside, "templates/memory", "-template.md"), (project.tree, layout.TEMPLATES, ".md")):
        for name in sorted(tree.names(folder)):
            if name.lower().endswith(suffix):
                short, path = name[: -len(suffix)].lower(), f"{folder}/{name}"
                source = Path(os.path.relpath(tree.base / path, project.top)).as_posix()
                found[short] = Template(short, source, tree.read(path) or "")
    return found


def render(project: Project, task_id: str, task: Task | None, name: str | None = None) -> str:
    by_label = project.settings.label_templates
    labels = task.labels if task else []
    name = name or next((by_label[label] for label in by_label if label in labels), project.settings.template)
    templates = available(project)
    if name.lower() not in templates:
        raise NotFoundError(f"There is no template {name!r}. Choose one of: {', '.join(sorted(templates))}.")
    gate, now = Gate(project), clock.iso()
    title = gate.outgoing(task.title) if task else ""
    slots = {"task_id": task_id, "title": title, "task_title": title, "task_created": task.created if task else ""}
    slots["description"] = _summary(gate, task.description) if task else ""
    return gate.mask(_fill(templates[name.lower()].text, slots, now))


def _fill(template: str, slots: dict[str, str], now: str) -> str:
    if not slots["description"]:
        template = template.replace("\n\n{description}\n", "\n")
    filled = _SLOT.sub(lambda slot: slots.get(slot[1], now), template)
    return "".join(line.rstrip() + "\n" for line in filled.rstrip().split("\n"))


def _summary(gate: Gate, description: str) -> str:
    """Shorten a description to one paragraph.

    Masking comes before shortening, which could cut a secret into an unrecognisable half.
    """
    return shorten(_as_paragraph(gate.outgoing(description)), DESCRIPTION_CHARS)


def _as_paragraph(text: str) -> str:
    line = one_line(text)
    opening = _OPENS_A_BLOCK.match(line[:100])
    return line[opening.end() :] if opening else line


def is_copy_of(description: str, text: str) -> bool:
    """Tell whether a text is what a new memory gets of this description."""
    paragraph = _as_paragraph(description)
    return bool(paragraph) and paragraph.startswith(text.partition("[REDACTED:")[0].removesuffix("…"))


class Boilerplate:
    """Tells what a template or the task's description put into a memory from what someone noted."""

    def __init__(self, project: Project) -> None:
        self._stock = {entry.text for template in _own(project).values() for entry in entries_of(template.text)}

    def is_stock(self, text: str) -> bool:
        return text in self._stock

    def notes(self, entries: list[Entry], task: Task | None) -> list[Entry]:
        description = task.description if task else ""
        written = (entry for entry in entries if entry.time or not is_copy_of(description, entry.text))
        return [entry for entry in written if not self.is_stock(entry.text)]
