"""The memory section of a pull request, as markdown."""

from typing import Any

from backlog_memory.context.escape import as_code, for_pull_request
from backlog_memory.review.report import Report, markdown_lines

PASSED, FAILED, NOT_CHECKED = "✓", "❌", "Not checked"
UNMET = "Not yet met: "
_OPENING = (
    "Gathered by backlog-memory from the project's notes. That a note is listed does not mean that anyone has read it."
)

# The branch's own reasons, each shown only if it has any.
_OWN_HEADINGS = {
    "decisions": "Decisions",
    "rejected": "Rejected",
    "open": "Still Open",
    "supersedes": "Supersedes",
    "constraints": "Constraints",
    "learnt": "Learnt",
    "knowledgeWritten": "Knowledge Written",
}


def as_markdown(section: dict[str, Any], report: Report) -> str:
    """Render what `section.pr_section` gives, all of which has passed the gate. No note is printed twice."""
    printed = {item.note.ref for item in report.items}
    lists = {
        "What This Change May Undo": [
            *markdown_lines(report.items),
            *report.rest,
            *map(for_pull_request, report.unread),
        ]
    }
    lists |= {heading: _notes(section, name, printed) for name, heading in _OWN_HEADINGS.items()}
    lists = {heading: lines for heading, lines in lists.items() if lines}
    printed |= {result["id"] for result in section["governanceValidation"]} | section["notCheckedRules"].keys()
    lists |= {  # tools look for these four, so they are there even when empty
        "Governance Rules Applied": _rules(section),
        "Architecture Lessons Applied": _notes(section, "lessons", printed),
        "Historical Issues Reviewed": _notes(section, "issues", printed),
        "Memory References": [as_code(ref) for ref in section["memoryReferencesUsed"] if ref not in printed],
    }
    text = f"## Memory Context\n\n{_OPENING}\n\n"
    for heading, lines in lists.items():
        text += f"### {heading}\n" + ("".join(["\n", *(f"- {line}\n" for line in lines), "\n"]) if lines else "")
    return text.rstrip()


def _line(text: str, reference: str) -> str:
    return f"{for_pull_request(text)} [{as_code(reference)}]"


def _notes(section: dict[str, Any], name: str, printed: set[str]) -> list[str]:
    """Render the notes that are not yet among the `printed`, and add them to those."""
    lines = []
    for item in section[name]:
        is_new, is_of_task = item["id"] not in printed, item["text"].startswith(UNMET)  # criteria share their task's id
        if is_new or is_of_task:
            lines.append(_line(_with_remarks(item), item["id"]) if is_new else for_pull_request(item["text"]))
        printed.add(item["id"])
    return lines + ([f"and {section['omitted'][name]} more"] if name in section["omitted"] else [])


def _with_remarks(item: dict[str, Any]) -> str:
    return f"{item['text']} ({'; '.join(item['remarks'])})" if item["remarks"] else str(item["text"])


def _rules(section: dict[str, Any]) -> list[str]:
    unchecked = section["notCheckedRules"]
    lines = [_line(_verdict(result), result["id"]) for result in section["governanceValidation"]]
    return lines + [_line(f"{NOT_CHECKED} by a pattern: {title}", rule_id) for rule_id, title in unchecked.items()]


def _verdict(result: dict[str, Any]) -> str:
    sign = PASSED if result["passed"] else FAILED
    return f"{sign} {result['rule']} ({result['enforcement']}): {result['message']}"
