"""Turning a closed task's `Lesson:`, `Pattern:`, `Issue:`, `QA:`, `Rule:` and `Constraint:` entries into knowledge."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line, short_hash, shorten, slug
from backlog_memory.gate.policy import Gate
from backlog_memory.git import log
from backlog_memory.git.repo import literal
from backlog_memory.memory import header, knowledge, layout
from backlog_memory.memory.entries import Entry, entries_of, split_links

_KINDS = {"lesson": "lesson", "pattern": "pattern", "issue": "issue", "qa": "qa", "rule": "rule", "constraint": "rule"}
_OPENING = regex(rf"(?is)(?:### )?(?:\*\*)?({'|'.join(_KINDS)})(?::\*\*|\*\*:|:)\s*(\S.*)")
_SUPERSEDES = regex(r"\n *Supersedes: \S+\Z")  # it goes into the frontmatter
_TITLE_CHARS = 100


def may_teach(text: str) -> bool:
    lowered = text.lower()
    return any(f"{label}:" in lowered or f"{label}**:" in lowered for label in _KINDS)


class _Lesson(NamedTuple):
    entry: Entry
    kind: str
    text: str


def _lessons(text: str) -> Iterator[_Lesson]:
    for entry in entries_of(text):
        if not entry.superseded and (opening := _OPENING.fullmatch(entry.note)):
            yield _Lesson(entry, _KINDS[opening[1].lower()], _SUPERSEDES.sub("", opening[2]))


class Promoter:
    """Names and contents follow from the entry alone, so two branches that promote it make the same file."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self.project = project
        self.tree = tree
        self._searched_from, self._committed = float("inf"), ""

    def promote(self, task: Task, text: str, *, dry_run: bool = False) -> list[str]:
        """Turn a memory's lessons into knowledge. Returns the paths of the new files."""
        made = []
        for lesson in _lessons(text):
            path = self._new_path(task, lesson)
            if path and path not in made:
                made.append(path)
                if not dry_run:
                    self._write(path, self._render(task, lesson, header.read(text).updated))
        return made

    def _new_path(self, task: Task, lesson: _Lesson) -> str | None:
        """Name a lesson's file. None if it was promoted before, even if that file has since been renamed or deleted."""
        mark = f"-{short_hash(lesson.kind + one_line(lesson.text))[:6]}.md"
        if any(name.endswith(mark) for name in self.tree.names(layout.KNOWLEDGE)):
            return None
        if mark in self._committed_since(task) or f"#{lesson.entry.hash}" in self._sources:
            return None
        name = slug(_title(Gate(self.project).outgoing(lesson.text)), 50) or lesson.kind
        return f"{layout.KNOWLEDGE}/{name}{mark}"

    def _committed_since(self, task: Task) -> str:
        """List the knowledge files of every commit since a task was written, which spares a hook years of history."""
        since = max((clock.parse(task.created) or 0) - clock.SLACK, 0)
        if since < self._searched_from and (repo := self.project.repo):
            folder = literal(self.project.display(layout.KNOWLEDGE))
            commits = log.read(repo, f"--max-age={int(since)}", "HEAD", pathspecs=[folder])
            self._searched_from = since
            self._committed = "\n".join(change.path for commit in commits for change in commit.changes)
        return self._committed

    @cached_property
    def _sources(self) -> str:
        texts = (self.project.read_or_skip(path) or "" for path in knowledge.paths(self.tree))
        return "\n".join(text.partition("\nsource:")[2].partition("\n")[0] for text in texts)

    def _render(self, task: Task, lesson: _Lesson, updated: str) -> str:
        gate, date = Gate(self.project), (lesson.entry.time or updated)[:10]
        fields = {
            "kind": lesson.kind,
            "date": date if clock.parse(date) else clock.today(),
            "source": f"{task.id}#{lesson.entry.hash}",
            "tags": task.labels,
            "enforcement": "advisory" if lesson.kind == "rule" else "",  # only a person makes a rule strict
            "supersedes": split_links(lesson.entry.note)[2],
        }
        text = gate.outgoing(lesson.text)
        return gate.mask(knowledge.render(_title(text), text, {key: value for key, value in fields.items() if value}))

    def _write(self, path: str, text: str) -> None:
        """Write a knowledge file. A file that is there already may have been edited, and is what gets staged."""
        on_disk = self.project.tree.read(path)
        if on_disk is None:
            self.project.tree.write(path, text)
        if self.tree is not self.project.tree:
            self.tree.write(path, on_disk or text)


def _title(lesson: str) -> str:
    return shorten(lesson.partition("\n")[0].partition(". ")[0].rstrip("."), _TITLE_CHARS)
