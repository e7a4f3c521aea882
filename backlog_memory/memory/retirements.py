"""Retirements. Each is a file of its own, so that two branches never conflict, and deleting it undoes it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.text import one_line, short_hash, slug
from backlog_memory.memory import layout

_VERSION = 1


class Retirement(NamedTuple):
    names: list[str]  # the note's ref, and then whatever else it may go by after a squash
    date: str
    reason: str


def parse(text: str) -> Retirement:
    """Read a retirement. Raises ValueError with the reason if it names no note."""
    head, body = frontmatter.split(text)
    fields = {key.lower(): value for key, value in frontmatter.read_flat(head or "").items()}
    if not (ref := frontmatter.text_of(fields, "ref")):
        raise ValueError("it has no `ref` in its frontmatter")
    reason = " ".join(line for line in body.split("\n") if not line.startswith(">"))
    return Retirement(
        [ref, *frontmatter.text_of(fields, "also").split()], frontmatter.text_of(fields, "date"), one_line(reason)
    )


def read_all(project: Project) -> list[Retirement]:
    """Read the backlog's retirements. One that is not valid is named by whatever reads the index."""
    found = []
    for name in sorted(project.tree.names(layout.RETIRED)):
        with suppress(ValueError):
            found += [parse(project.read_or_skip(f"{layout.RETIRED}/{name}") or "")] if name.endswith(".md") else []
    return found


def write(project: Project, names: Sequence[str], reason: str, quoted: str = "") -> str:
    """Write a retirement, and return its path as the index knows it. `quoted` tells its reviewer what the note said."""
    fields = {"version": _VERSION, "ref": names[0], "also": " ".join(names[1:]), "date": clock.today()}
    head = frontmatter.dump_yaml({key: value for key, value in fields.items() if value})
    # An opening of `>` or `<<<<<<<` would be read as a quotation or as a conflict.
    text = f"---\n{head}---\n\n{one_line(reason).lstrip('<>= ')}\n" + (f"\n> {one_line(quoted)}\n" if quoted else "")
    folder = layout.RETIRED if project.has_backlog or project.memory_dir.is_dir() else layout.RETIRED_WITHOUT_BACKLOG
    path = f"{folder}/{slug(names[0], 40) or 'note'}-{short_hash(text)}.md"
    tree, relative = project.tree_of(path)
    tree.write(relative, text)
    return path
