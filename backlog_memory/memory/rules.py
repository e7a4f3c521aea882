"""Checking what changed against the rules that have a `forbid` or `names` pattern."""

from contextlib import suppress
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.patterns import TOO_SLOW, Expression
from backlog_memory.base.text import counted, one_line
from backlog_memory.git.patch import Additions, added, comparisons_for
from backlog_memory.git.repo import require_repo
from backlog_memory.memory import knowledge, layout
from backlog_memory.memory.knowledge import Knowledge

_MAX_PLACES = 20


class Verdict(NamedTuple):
    rule: Knowledge
    places: list[str]  # where it is broken

    @property
    def blocks(self) -> bool:
        return bool(self.places) and self.rule.enforcement == "strict"


class RulesReport(NamedTuple):
    verdicts: list[Verdict]
    unchecked: list[Knowledge]  # rules in prose alone
    too_slow: tuple[Knowledge, ...] = ()  # given up on, having found no breach so far
    unread: tuple[str, ...] = ()  # the files that may hold a rule, and are not valid

    @property
    def has_gaps(self) -> bool:
        """Whether a strict rule may have gone unchecked."""
        return bool(self.unread) or any(rule.enforcement == "strict" for rule in self.too_slow)

    @property
    def blocks(self) -> bool:
        return any(verdict.blocks for verdict in self.verdicts)


class _Compiled:
    def __init__(self, project: Project, rule: Knowledge) -> None:
        self._project = project
        self._paths = project.matcher(rule.items("paths")) if rule.items("paths") else None
        self._forbidden = [Expression(source) for source in rule.items("forbid")]
        self._names = [Expression(source) for source in rule.items("names")]
        self.gave_up = False

    def breaches(self, change: Additions) -> list[str]:
        covered = set(filter(self._covers, {*change.files, *(line.path for line in change.lines)}))
        lines, files = [], []
        try:
            files = [path for path in change.files if path in covered and self._is_misnamed(path)]
            # Shortest first, so that one minified file cannot use up the time that the others need.
            for line in sorted(change.lines, key=lambda line: len(line.text)):
                if line.path in covered and any(pattern.occurs_in(line.text) for pattern in self._forbidden):
                    lines.append(line)
        except TimeoutError:
            self.gave_up = True
        return [*(f"{line.path}:{line.number}" for line in sorted(lines)), *files]

    def _covers(self, path: str) -> bool:
        project = self._project
        if self._paths:
            return self._paths(path) and not path.startswith(project.display("memory/"))
        # The backlog talks about code, and a rule's own file holds its pattern.
        return project.inside(path) is None and (project.top / path).is_relative_to(project.root)

    def _is_misnamed(self, path: str) -> bool:
        def fits(pattern: Expression) -> bool:
            names_folders = "/" in pattern.source.replace("[^/]", "")
            return pattern.occurs_in(path if names_folders else path.rpartition("/")[2])

        return bool(self._names) and not any(map(fits, self._names))


def _rules(project: Project, span: list[str], *, with_prose: bool) -> tuple[list[Knowledge], dict[str, str]]:
    """Return the rules, and for each broken file why.

    A range is held to the strict rules that it began with. It can retire one, which `review` reports, but it cannot
    get past one by editing or deleting its file.
    """
    found, broken = knowledge.read_all(project, mentioning=("rule",) if with_prose else ("forbid", "names"))
    for change in require_repo(project.repo).between(*span) if span else ():
        if change.old and layout.is_knowledge_path(path := project.inside(change.path) or ""):
            with suppress(ValueError):
                now = found.get(path)
                old = knowledge.parse(path, require_repo(project.repo).text(change.old), now.id if now else "")
                found |= {path: old} if old.enforcement == "strict" and not (now and now.retired) else {}
    for path, reason in broken.items():
        console.warn_once(knowledge.complaint(project, path, reason))
    return [entry for entry in found.values() if entry.kind == "rule" and not entry.retired], broken


def _has_pattern(rule: Knowledge) -> bool:
    return bool(rule.items("forbid") or rule.items("names"))


def watches_code(project: Project) -> bool:
    """Tell whether a commit of code alone has to be checked. A broken rule counts, so that each commit names it."""
    found, broken = knowledge.read_all(project, mentioning=("forbid", "names"))
    return bool(broken) or any(one.kind == "rule" and not one.retired and _has_pattern(one) for one in found.values())


def check(project: Project, revision_range: str | None = None, *, with_prose: bool = True) -> RulesReport:
    """Check the rules against the staged changes, or what a range adds since its two ends parted."""
    repo = require_repo(project.repo)
    comparisons = comparisons_for(repo, revision_range)
    rules, broken = _rules(project, comparisons[0] if revision_range else [], with_prose=with_prose)
    change = added(repo, comparisons) if any(map(_has_pattern, rules)) else Additions([], [])
    verdicts, too_slow = [], []
    for rule in filter(_has_pattern, rules):
        compiled = _Compiled(project, rule)
        places = compiled.breaches(change)
        if compiled.gave_up:
            console.remark(f"warning: the rule {rule.id} was not checked to the end. {TOO_SLOW}")
        if places or not compiled.gave_up:
            verdicts.append(Verdict(rule, places))
        else:
            too_slow.append(rule)
    return RulesReport(verdicts, [rule for rule in rules if not _has_pattern(rule)], tuple(too_slow), tuple(broken))


def explain(verdict: Verdict) -> str:
    rule = verdict.rule
    places = [f"{place}: breaks the rule {rule.id}" for place in verdict.places[:_MAX_PLACES]]
    if len(verdict.places) > _MAX_PLACES:
        places.append(f"and {counted(len(verdict.places) - _MAX_PLACES, 'more place')}")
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
    return (
        f"Broken at {', '.join(verdict.places[:_MAX_PLACES])}" if verdict.places else "Nothing that changed breaks it"
    )


def as_json(report: RulesReport) -> dict[str, Any]:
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
        "notChecked": [rule.id for rule in (*report.unchecked, *report.too_slow)],
    }
