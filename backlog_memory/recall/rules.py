"""Checking the rules that still hold."""

from backlog_memory.index import Index
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.knowledge.rules import Report
from backlog_memory.notes import from_knowledge
from backlog_memory.recall.state import NoteStates


def in_force(index: Index, report: Report) -> Report:
    """Take the rules that are superseded or retired out of a report."""
    states = NoteStates(index)

    def holds(rule: Knowledge) -> bool:
        return not states.ending(from_knowledge.read(rule))

    return report._replace(
        verdicts=[verdict for verdict in report.verdicts if holds(verdict.rule)],
        unchecked=list(filter(holds, report.unchecked)),
        too_slow=tuple(filter(holds, report.too_slow)),
    )
