"""Checking what a builder or a pull request claims."""

import json
import re

from backlog_memory.backlog import ids
from backlog_memory.base.errors import UsageError
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import shorten
from backlog_memory.context.select import Sources
from backlog_memory.index import Index
from backlog_memory.knowledge import entries, rules
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.memory.entries import entries_of
from backlog_memory.notes import from_commit
from backlog_memory.notes.note import is_commit_id
from backlog_memory.recall.rules import in_force
from backlog_memory.review.markdown import FAILED, NOT_CHECKED, PASSED

_CITED = regex(r"(?m)\[`([^`]+)`\]$")
_FAILURE = regex(rf"(?i){FAILED}|✗|\bfailed\b")


def verify(index: Index, text: str, revision_range: str | None = None) -> list[str]:
    """List what is wrong with the claims in a builder's JSON or a pull request's text."""
    project, sources = index.project, Sources(index)
    gate = sources.gate
    references, failed = _claims_in_json(text) if text.lstrip().startswith("{") else _claims_in_markdown(text)
    known, _ = entries.load(project)
    unknown = set(references) - {entry.id for entry in known}
    missing = {ref for ref in unknown if not _exists(sources, ref)}
    problems = [f"The reference {reference} does not exist." for reference in references if reference in missing]
    if revision_range:
        broken = [one.rule for one in in_force(index, rules.check(project, revision_range)).verdicts if one.places]
        known = [*{rule.id: rule for rule in (*known, *broken)}.values()]
        failed += [rule.id for rule in broken]
    for claim in dict.fromkeys(failed):
        named = [rule for rule in known if rule.kind == "rule" and _names(rule, claim)]
        problems += [f'The strict rule "{rule.title}" failed.' for rule in named if rule.enforcement == "strict"]
        if not named:
            problems.append(f"A rule failed that does not exist: {shorten(gate.outgoing(claim), 80)}")
    return list(map(gate.outgoing, dict.fromkeys(problems)))


def _names(rule: Knowledge, claim: str) -> bool:
    if cited := _CITED.search(claim):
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
    references, failed = _CITED.findall(section[1]), []
    for part in re.split(r"(?m)^### +", section[1]):
        heading, _, body = part.partition("\n")
        items = re.findall(r"(?m)^\s*[-*+] +(.*\S)", body)
        if heading.lower().startswith("memory references"):
            references += [name for name in map(_first_name, items) if name.lower().strip(".") != "none"]
        elif heading.lower().startswith("governance"):
            failed += [item for item in items if not item.startswith((PASSED, NOT_CHECKED)) and _FAILURE.search(item)]
    return list(dict.fromkeys(references)), failed


def _first_name(item: str) -> str:
    quoted = re.search(r"`([^`]+)`", item)
    return quoted[1] if quoted else item.split()[0].rstrip(":,")


def _exists(sources: Sources, reference: str) -> bool:
    """Tell whether a reference names anything. A note that has since been superseded was still there to be used."""
    owner, _, digest = reference.partition("#")
    if sources.index.notes_named(reference):
        return True
    if is_commit_id(owner):  # of a branch that is not checked out
        return bool(from_commit.notes_named(sources.project.repo, reference, sources.project.settings))
    if not ids.is_id(owner):
        return False
    key = ids.key_of(owner)
    memory = sources.memories.find(key)
    if not digest:
        return bool(memory or sources.memories.catalog.find(key))
    return memory is not None and any(entry.hash == digest for entry in entries_of(memory.read()))
