"""Whether `related` finds the earlier tasks that a real backlog's authors linked to, once those links are erased."""

import re
from pathlib import Path

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, frontmatter
from backlog_memory.commands.search import related
from benchmarks.harness import print_table
from tests.scratch import Scratch

RANKED = 20

_LINK_KEYS = ("dependencies", "parent_task_id", "parent", "subtasks", "references")
_WRITTEN_LATER = re.compile(r"(?ms)^## (?:Implementation|Final Summary|Notes|Comments).*")


def _in_order(project: Project) -> list[Task]:
    """One task for each number, since a project may have changed its prefix or reused an id."""
    tasks = (task for task in Catalog(project.tree).all() if task.readable and task.folder != "drafts")
    kept = (task for task in tasks if task.live or project.workflow.state(task.status) == "finished")
    by_number = {ids.numbers_of(task.key): task for task in sorted(kept, key=lambda task: task.live)}
    return sorted(by_number.values(), key=lambda task: (clock.parse(task.created) or 0, ids.numbers_of(task.key)))


def _linked_numbers(task: Task, prefix: str) -> set[tuple[int, ...]]:
    declared = (value for key in _LINK_KEYS for value in frontmatter.list_of(task.fields, key))
    return set(map(ids.numbers_of, ids.mentioned("\n".join([task.title, task.body, *declared]), prefix)))


def _without_links(task: Task, number: int, prefix: str, *, finished: bool) -> str:
    """Under a number that gives nothing away. Until it is finished, a task holds only what was known at its start."""

    def erased(text: str) -> str:
        return re.sub(rf"(?i)\b(?:task|{re.escape(prefix)})[-_ ]?{ids.NUMBER}", "", text)

    fields = {
        "id": f"task-{number}",
        "title": erased(task.title),
        "status": "Done" if finished else "In Progress",
        "created_date": task.created,
        "labels": task.labels,
        "modified_files": frontmatter.list_of(task.fields, "modified_files") if finished else [],
    }
    body = task.body if finished else _WRITTEN_LATER.sub("", task.body)
    return f"---\n{frontmatter.dump_yaml(fields)}---\n{erased(body)}"


def _rank_of_first(repo: Scratch, number: int, answers: set[str]) -> int | None:
    hits = related(Project(repo.backlog), f"task-{number}", RANKED)
    return next((rank for rank, hit in enumerate(hits, 1) if hit["task_id"] in answers), None)


def run(folder: Path, source: Path) -> None:
    real, repo = find_project(source), Scratch.create(folder / "repo")
    tasks, earlier, ranks = _in_order(real), dict[tuple[int, ...], str](), []
    for number, task in enumerate(tasks, 1):
        path = f"backlog/tasks/task-{number} - Task.md"
        if answers := {earlier[linked] for linked in _linked_numbers(task, real.prefix) if linked in earlier}:
            repo.write(path, _without_links(task, number, real.prefix, finished=False))
            ranks.append(_rank_of_first(repo, number, answers))
        repo.write(path, _without_links(task, number, real.prefix, finished=True))
        earlier[ids.numbers_of(task.key)] = f"task-{number}"
    found = list(filter(None, ranks))
    rows = [
        ["A linked task is among the first five", f"{sum(rank <= 5 for rank in found) / len(ranks):.2f}"],
        [f"Mean reciprocal rank, first {RANKED}", f"{sum(1 / rank for rank in found) / len(ranks):.2f}"],
    ]
    print_table([f"{len(ranks)} queries over {len(tasks)} tasks", "Score"], rows)
