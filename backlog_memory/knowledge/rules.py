"""Checking what changed against the rules that have a `forbid` or `names` pattern."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.text import counted, one_line
from backlog_memory.git.added import Added, added, comparisons_for
from backlog_memory.git.repo import require_repo
from backlog_memory.knowledge import entries
from backlog_memory.knowledge.entries import Knowledge

_LONGEST_LINE = 10_000  # a project's pattern may be slow on a minified file


class Verdict(NamedTuple):
    rule: Knowledge
    places: list[str]  # where it is broken

    @property
    def blocks(self) -> bool:
        return bool(self.places) and self.rule.enforcement == "strict"


class Report(NamedTuple):
    verdicts: list[Verdict]
    unchecked: list[Knowledge]  # rules in prose alone

    @property
    def blocks(self) -> bool:
        return any(verdict.blocks for verdict in self.verdicts)


def check(project: Project, revision_range: str | None = None, *, with_prose: bool = True) -> Report:
    """The staged changes, or what a range adds since its two ends parted."""
    repo = require_repo(project.repo)
    comparisons = comparisons_for(repo, revision_range)
    loaded, broken = entries.load(project, mentioning=("rule",) if with_prose else ("forbid", "names"))
    for path, reason in broken.items():
        console.remark(entries.complaint(project, path, reason))
    rules = [entry for entry in loaded if entry.kind == "rule" and entry.enforcement != "deprecated"]
    checkable = [rule for rule in rules if rule.items("forbid") or rule.items("names")]
    brought = added(repo, comparisons) if checkable else Added([], [])
    verdicts = [Verdict(rule, list(_breaches(project, rule, brought))) for rule in checkable]
    return Report(verdicts, [rule for rule in rules if rule not in checkable])


def _breaches(project: Project, rule: Knowledge, added: Added) -> Iterator[str]:
    matches = project.matcher(rule.items("paths"))

    def applies(path: str) -> bool:
        if rule.items("paths"):
            return matches(path) and not path.startswith(project.display("memory/"))
        # The backlog talks about code, and a rule's own file holds its pattern.
        return project.inside(path) is None and (project.top / path).is_relative_to(project.root)

    covered = set(filter(applies, {*added.files, *(path for path, _, _ in added.lines)}))
    for path, number, text in added.lines:
        if path in covered and any(re.search(pattern, text[:_LONGEST_LINE]) for pattern in rule.items("forbid")):
            yield f"{path}:{number}"
    for path in added.files if rule.items("names") else ():
        names = (path.rpartition("/")[2], path)
        if path in covered and not any(
            re.search(pattern, names["/" in pattern.replace("[^/]", "")]) for pattern in rule.items("names")
        ):
            yield path


def explain(verdict: Verdict) -> str:
    rule = verdict.rule
    places = [f"{place}: breaks the rule {rule.id}" for place in verdict.places[:20]]
    places += [f"and {counted(len(verdict.places) - 20, 'more place')}"] * (len(verdict.places) > 20)
    return "\n".join(
        [
            *places,
            f'{"Error" if verdict.blocks else "Warning"}: Task violates governance rule "{rule.title}"',
            f"Rule enforcement: {rule.enforcement}",
            f"Description: {one_line(rule.description) or rule.title}",
            f"Memory reference: {rule.id}",
        ]
    )


def outcome(verdict: Verdict) -> str:
    return f"Broken at {', '.join(verdict.places[:20])}" if verdict.places else "Nothing that changed breaks it"


def as_json(report: Report) -> dict[str, Any]:
    return {
        "memoryReferencesUsed": [verdict.rule.id for verdict in report.verdicts],
        "governanceValidation": [
            {
                "rule": verdict.rule.title,
                "passed": not verdict.places,
                "message": outcome(verdict),
                "id": verdict.rule.id,
                "enforcement": verdict.rule.enforcement,
            }
            for verdict in report.verdicts
        ],
        "notChecked": [rule.id for rule in report.unchecked],
    }
