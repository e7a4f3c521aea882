"""Turning a closed task's `Lesson:`, `Pattern:`, `Issue:`, `QA:` and `Rule:` entries into knowledge files."""

from functools import cached_property

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line, short_hash, shorten, slug
from backlog_memory.git import history
from backlog_memory.git.repo import literal
from backlog_memory.memory import header, layout
from backlog_memory.memory.entries import Entry, entries_of

_KINDS = ("lesson", "pattern", "issue", "qa", "rule")
_OPENING = regex(rf"(?is)(?:### )?(?:\*\*)?({'|'.join(_KINDS)})(?::\*\*|\*\*:|:)\s*(\S.*)")
_TITLE_CHARS = 100


def may_teach(text: str) -> bool:
    lowered = text.lower()
    return any(f"{kind}:" in lowered or f"{kind}**:" in lowered for kind in _KINDS)


class Promoter:
    """Names and contents follow from the entry alone, so two branches that promote it make the same file."""

    def __init__(self, project: Project, tree: Tree) -> None:
        self.project = project
        self.tree = tree

    def promote(self, task: Task, text: str, *, dry_run: bool = False) -> list[str]:
        """Returns the paths of the new files."""
        made = []
        for entry in entries_of(text):
            opening = None if entry.superseded else _OPENING.fullmatch(entry.note)
            if opening and (path := self._new_path(entry, opening[1].lower(), opening[2])) and path not in made:
                made.append(path)
                if not dry_run:
                    date = (entry.time or header.read(text).updated)[:10]
                    self._write(
                        path, task, entry, opening[1].lower(), opening[2], date if clock.parse(date) else clock.today()
                    )
        return made

    def _new_path(self, entry: Entry, kind: str, lesson: str) -> str | None:
        """None for an entry that was promoted before, even if its file has since been renamed or deleted."""
        mark = f"-{short_hash(kind + one_line(lesson))[:6]}.md"
        if any(name.endswith(mark) for name in self.tree.names(layout.KNOWLEDGE)):
            return None
        if mark in self._ever_committed or f"#{entry.hash}" in self._sources:
            return None
        from backlog_memory.gate.policy import Gate

        return f"{layout.KNOWLEDGE}/{slug(_title(Gate(self.project).outgoing(lesson)), 50) or kind}{mark}"

    @cached_property
    def _ever_committed(self) -> str:
        repo, folder = self.project.repo, literal(self.project.display(layout.KNOWLEDGE))
        commits = history.log(repo, "HEAD", pathspecs=[folder]) if repo else []
        return "\n".join(change.path for commit in commits for change in commit.changes)

    @cached_property
    def _sources(self) -> str:
        from backlog_memory.knowledge import entries

        texts = (self.project.read_or_skip(path) or "" for path in entries.paths(self.tree))
        return "\n".join(text.partition("\nsource:")[2].partition("\n")[0] for text in texts)

    def _write(self, path: str, task: Task, entry: Entry, kind: str, lesson: str, date: str) -> None:
        from backlog_memory.gate.policy import Gate
        from backlog_memory.knowledge import entries

        gate = Gate(self.project)
        fields = {"kind": kind, "date": date, "source": f"{task.id}#{entry.hash}", "tags": task.labels}
        fields |= {"enforcement": "advisory"} if kind == "rule" else {}
        lesson = gate.outgoing(lesson)
        on_disk = self.project.tree.read(path)
        text = on_disk or gate.mask(
            entries.render(_title(lesson), lesson, {key: value for key, value in fields.items() if value})
        )
        if on_disk is None:
            self.project.tree.write(path, text)
        if self.tree is not self.project.tree:
            self.tree.write(path, text)


def _title(lesson: str) -> str:
    return shorten(lesson.partition("\n")[0].partition(". ")[0].rstrip("."), _TITLE_CHARS)
