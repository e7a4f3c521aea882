"""The rules that bear on a change, and how it fares under them."""

from collections.abc import Collection

from backlog_memory.context.select import Request, Sources
from backlog_memory.knowledge import rules
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.recall.rules import in_force
from backlog_memory.review.change import ProposedChange


def check(sources: Sources, change: ProposedChange, relevant: Collection[str]) -> rules.Report:
    """Check the rules that are broken or cover a changed file.

    One without paths covers them all, unless it is mere advice that nothing checks.
    """
    project = sources.project
    report = in_force(
        sources.index, _joined([rules.check(project, revision_range) for revision_range in change.checked])
    )
    standing = {one.entry.id for one in sources.knowledge(Request())}

    def bears(rule: Knowledge, *, is_checked: bool) -> bool:
        if rule.items("paths"):
            return any(map(project.matcher(rule.items("paths")), change.files))
        return is_checked or rule.enforcement == "strict" or rule.id in relevant

    verdicts = [one for one in report.verdicts if one.places or bears(one.rule, is_checked=True)]
    unchecked = [rule for rule in report.unchecked if rule.id in standing and bears(rule, is_checked=False)]
    return rules.Report(verdicts, unchecked, report.too_slow)


def _joined(reports: list[rules.Report]) -> rules.Report:
    too_slow = {rule.id: rule for report in reports for rule in report.too_slow}
    verdicts: dict[str, rules.Verdict] = {}
    for verdict in (verdict for report in reports for verdict in report.verdicts):
        earlier = verdicts.get(verdict.rule.id)
        verdicts[verdict.rule.id] = verdict._replace(places=[*earlier.places, *verdict.places]) if earlier else verdict
    judged = [verdict for verdict in verdicts.values() if verdict.places or verdict.rule.id not in too_slow]
    return rules.Report(judged, reports[0].unchecked, tuple(too_slow.values()))
