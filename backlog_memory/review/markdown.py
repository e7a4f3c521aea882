"""The memory section of a pull request, as markdown."""

from typing import Any

from backlog_memory.context.escape import as_code, for_pull_request

PASSED, FAILED, NOT_CHECKED = "✓", "❌", "Not checked"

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


def as_markdown(section: dict[str, Any]) -> str:
    """Render what `section.pr_section` gives, all of which has passed the gate."""
    lists = {heading: _notes(section, name) for name, heading in _OWN_HEADINGS.items() if section[name]}
    lists |= {  # tools look for these four, so they are there even when empty
        "Governance Rules Applied": _rules(section),
        "Architecture Lessons Applied": _notes(section, "lessons"),
        "Historical Issues Reviewed": _notes(section, "issues"),
        "Memory References": list(map(as_code, section["memoryReferencesUsed"])),
    }
    return "\n\n".join(["## Memory Context", *(_part(heading, lines) for heading, lines in lists.items())])


def _part(heading: str, lines: list[str]) -> str:
    return f"### {heading}\n\n" + ("\n".join(f"- {line}" for line in lines) or "None.")


def _line(text: str, reference: str) -> str:
    return f"{for_pull_request(text)} [{as_code(reference)}]"


def _notes(section: dict[str, Any], name: str) -> list[str]:
    lines = [_line(_with_remarks(item), item["id"]) for item in section[name]]
    if name in section["omitted"]:
        lines.append(f"and {section['omitted'][name]} more")
    return lines


def _with_remarks(item: dict[str, Any]) -> str:
    return f"{item['text']} ({'; '.join(item['remarks'])})" if item["remarks"] else str(item["text"])


def _rules(section: dict[str, Any]) -> list[str]:
    unchecked = section["notCheckedRules"]
    lines = [_line(_verdict(result), result["id"]) for result in section["governanceValidation"]]
    return lines + [_line(f"{NOT_CHECKED} by a pattern: {title}", rule_id) for rule_id, title in unchecked.items()]


def _verdict(result: dict[str, Any]) -> str:
    sign = PASSED if result["passed"] else FAILED
    return f"{sign} {result['rule']} ({result['enforcement']}): {result['message']}"
