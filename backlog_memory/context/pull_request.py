"""The memory section of a pull request, and checking what a builder or a pull request claims."""

import json
import re
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import BOM, one_line, shorten
from backlog_memory.context.markdown import inert
from backlog_memory.context.select import Request, gather, masked, statement
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge import entries, rules
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.memory import layout
from backlog_memory.memory.entries import entries_of

_MOST_LISTED = 10
_FAILED = "❌"


def pr_section(project: Project, task_id: str | None, revision_range: str | None) -> dict[str, Any]:
    material, gate = gather(project, Request(task_id)), Gate(project)
    report = rules.check(project, revision_range)

    def listed(found: list[Knowledge]) -> list[dict[str, str]]:
        shown = (masked(gate, entry) for entry in found[:_MOST_LISTED])
        return [{"id": entry.id, "text": shorten(statement(entry), 300)} for entry in shown]

    tasks = material.tasks[:1] if material.first_leads else material.tasks
    notes = [note.ref for task in tasks for note in task.notes if note.lasting][:_MOST_LISTED]
    lessons, issues = (listed(material.knowledge[group]) for group in ("architectureLessons", "historicalIssues"))
    results = gate.outgoing_value(rules.as_json(report))
    references = [
        *results["memoryReferencesUsed"],
        *results["notChecked"],
        *(item["id"] for item in lessons + issues),
        *notes,
    ]
    return {**results, "lessons": lessons, "issues": issues, "memoryReferencesUsed": references}


def as_markdown(section: dict[str, Any]) -> str:
    def verdict(result: dict[str, Any]) -> str:
        sign = "✓" if result["passed"] else _FAILED
        return f"{sign} {one_line(result['rule'])} ({result['enforcement']}): {result['message']} [`{result['id']}`]"

    lists = {
        "Governance Rules Applied": [
            *map(verdict, section["governanceValidation"]),
            *(f"Not checked, since it has no pattern [`{rule}`]" for rule in section["notChecked"]),
        ],
        "Architecture Lessons Applied": [f"{item['text']} [`{item['id']}`]" for item in section["lessons"]],
        "Historical Issues Reviewed": [f"{item['text']} [`{item['id']}`]" for item in section["issues"]],
        "Memory References": [f"`{reference}`" for reference in section["memoryReferencesUsed"]],
    }
    parts = [
        f"### {name}\n\n" + ("\n".join(f"- {inert(line)}" for line in lines) or "None.")
        for name, lines in lists.items()
    ]
    return "\n\n".join(["## Memory Context", *parts])


def verify(project: Project, text: str, revision_range: str | None = None) -> list[str]:
    """What is wrong with the claims in a builder's JSON or a pull request's text."""
    text = text.lstrip(BOM).replace("\r\n", "\n")
    references, failed = _claims_in_json(text) if text.lstrip().startswith("{") else _claims_in_markdown(text)
    known, _ = entries.load(project)
    problems = [
        f"The reference {reference} does not exist."
        for reference in references
        if not _exists(project, known, reference)
    ]
    if revision_range:
        failed += [verdict.rule.id for verdict in rules.check(project, revision_range).verdicts if verdict.places]
    for claim in dict.fromkeys(failed):
        named = [rule for rule in known if rule.kind == "rule" and _names(rule, claim)]
        problems += [f'The strict rule "{rule.title}" failed.' for rule in named if rule.enforcement == "strict"]
        problems += [f"A rule failed that does not exist: {shorten(claim, 80)}"] * (not named)
    return [Gate(project).outgoing(problem) for problem in dict.fromkeys(problems)]


def _names(rule: Knowledge, claim: str) -> bool:
    if cited := re.search(r"\[`([^`]+)`\]$", claim):
        return cited[1] == rule.id
    return any(
        re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", claim, re.IGNORECASE) for name in (rule.id, rule.title)
    )


def _claims_in_json(text: str) -> tuple[list[str], list[str]]:
    try:
        output = json.loads(text)
        references, results = output["memoryReferencesUsed"], output.get("governanceValidation", [])
        if not isinstance(references, list):
            raise TypeError
        return list(map(str, references)), [str(result["rule"]) for result in results if result["passed"] is not True]
    except (ValueError, KeyError, TypeError):
        raise UsageError(
            "That is not a builder's output. It needs the list `memoryReferencesUsed`, "
            "and `governanceValidation` items with `rule` and `passed`."
        ) from None


def _claims_in_markdown(text: str) -> tuple[list[str], list[str]]:
    section = re.search(r"(?ims)^## +Memory Context[ \t]*$(.*?)(?=^##? |\Z)", text)
    if not section:
        raise UsageError("The text has no `## Memory Context` section. `backlog-memory pr-section` prints one.")
    references, failed = re.findall(r"\[`([^`]+)`\]$", section[1], re.MULTILINE), []
    for part in re.split(r"(?m)^### +", section[1]):
        heading, _, body = part.partition("\n")
        items = re.findall(r"(?m)^\s*[-*+] +(.*\S)", body)
        if heading.lower().startswith("memory references"):
            references += [
                name
                for item in items
                for name in re.findall(r"`([^`]+)`", item)[:1] or [item.split()[0].rstrip(":,")]
                if name.lower().strip(".") != "none"
            ]
        elif heading.lower().startswith("governance"):
            failed += [
                item for item in items if not item.startswith("✓") and re.search(rf"(?i){_FAILED}|✗|\bfailed\b", item)
            ]
    return list(dict.fromkeys(references)), failed


def _exists(project: Project, known: list[Knowledge], reference: str) -> bool:
    task_id, _, entry_hash = reference.partition("#")
    if any(entry.id == reference for entry in known):
        return True
    if not ids.is_id(task_id):
        return False
    places = layout.places_of(project.tree, ids.key_of(task_id))
    if not entry_hash:
        return bool(places or Catalog(project.tree).find(ids.key_of(task_id)))
    return any(
        entry.hash == entry_hash for place in places for entry in entries_of(project.tree.read_or_empty(place.path))
    )
