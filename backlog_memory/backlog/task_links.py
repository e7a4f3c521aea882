"""The other tasks that a task points at."""

from typing import Literal

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import frontmatter
from backlog_memory.base.lazy import regex

# `asked` is a mention in the title, the description or the criteria. Notes name tasks for all sorts of reasons.
Relation = Literal["dependency", "parent", "asked", "mentioned"]

_COMMAND = regex(r"`[^`\n ]+ [^`\n]+`|(`[^`\n]+`)")


def links_of(task: Task, prefix: str, asked: str = "") -> dict[str, Relation]:
    """Return the key of each such task, with its firmest relation. An id in a quoted command is only an example."""
    declared: dict[Relation, list[str]] = {
        "parent": [frontmatter.text_of(task.fields, "parent_task_id", "parent")],
        "dependency": task.listed("dependencies"),
    }
    anywhere = "\n".join([task.title, task.body, *task.listed("references")])
    links: dict[str, Relation] = dict.fromkeys(ids.mentioned(anywhere, prefix), "mentioned")
    links.update(dict.fromkeys(ids.mentioned(_COMMAND.sub(r"\1", asked), prefix), "asked"))
    for relation, names in declared.items():
        links |= {key: relation for name in names if (key := ids.typed_key(name, prefix))}
    return {key: relation for key, relation in links.items() if key != task.key}
