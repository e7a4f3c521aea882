"""`review`, `pr-section` and `verify`: holding a change against what is known."""

import json
import re
from pathlib import Path
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import counted, decode, shorten
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    command,
    emit,
    flag,
    formats,
    positive,
    project_of,
    text_or_stdin,
)
from backlog_memory.git.log import since_trunk
from backlog_memory.git.repo import is_commit_id, require_repo
from backlog_memory.history import index
from backlog_memory.history.index import Index
from backlog_memory.memory import knowledge, rules
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import from_commit
from backlog_memory.recall.state import rules_in_force
from backlog_memory.reports.pr_section import FAILED, NOT_CHECKED, PASSED, build_section, section_markdown
from backlog_memory.reports.review import chosen_diff, range_diff, review_diff, uncommitted_diff
from backlog_memory.reports.review_text import MAX_SHOWN, ReviewReport, as_github, as_markdown, as_text
from backlog_memory.reports.selection import ReportInputs

_CITED = regex(r"(?m)\[`([^`]+)`\]$")
_FAILURE = regex(rf"(?i){FAILED}|✗|\bfailed\b")

FORMS = {"text": as_text, "markdown": as_markdown, "github": as_github}


def wrong_claims(index: Index, text: str, revision_range: str | None = None) -> list[str]:
    """List what is wrong with the claims in a builder's JSON or a pull request's text."""
    project, inputs = index.project, ReportInputs(index)
    gate = inputs.gate
    references, failed = _claims_in_json(text) if text.lstrip().startswith("{") else _claims_in_markdown(text)
    known = list(knowledge.read_all(project).entries.values())
    unknown = set(references) - {entry.id for entry in known}
    missing = {ref for ref in unknown if not _exists(inputs, ref)}
    problems = [f"The reference {reference} does not exist." for reference in references if reference in missing]
    if revision_range:
        broken = [
            one.rule for one in rules_in_force(index, rules.check(project, revision_range)).verdicts if one.places
        ]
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


def _exists(inputs: ReportInputs, reference: str) -> bool:
    """Tell whether a reference names anything. A note that has since been superseded was still there to be used."""
    owner, _, digest = reference.partition("#")
    if inputs.index.notes_named(reference):
        return True
    if is_commit_id(owner):  # of a branch that is not checked out
        return bool(from_commit.notes_named(inputs.project.repo, reference, inputs.project.settings))
    if not ids.is_id(owner):
        return False
    key = ids.key_of(owner)
    memory = inputs.memories.find(key)
    if not digest:
        return bool(memory or inputs.memories.catalog.find(key))
    return memory is not None and any(entry.hash == digest for entry in entries_of(memory.read()))


def review(
    project: Project, revision_range: str | None = None, *, staged: bool = False, limit: int = MAX_SHOWN
) -> ReviewReport:
    """Review a range, what is staged, or else all that is uncommitted."""
    return review_diff(project, chosen_diff(require_repo(project.repo), revision_range, is_staged=staged), limit)


def pr_section(project: Project, task_id: str | None, revision_range: str | None) -> tuple[dict[str, Any], str]:
    """Return the section as data and as markdown."""
    repo = require_repo(project.repo)
    fork = None if revision_range else since_trunk(repo, "-s")
    change = range_diff(repo, revision_range) if revision_range else uncommitted_diff(repo, fork.base if fork else None)
    report = review_diff(project, change)
    found = index.query(project, lambda opened: build_section(opened, task_id, revision_range, report))
    return found, section_markdown(found, report)


def verify(project: Project, text: str, revision_range: str | None) -> list[str]:
    return index.query(project, lambda opened: wrong_claims(opened, text, revision_range))


@command(
    "review",
    flag("--staged", "only what is staged; by default all that is uncommitted"),
    arg("--range", "these commits", metavar="A..B"),
    flag("--check", "exit 1 if it restores reverted code or changes the lines of a written constraint, or cannot tell"),
    arg("--limit", "at most this many; 10 by default", metavar="N", type=positive, default=MAX_SHOWN),
    formats("text", "json", "markdown", "github"),
)
def _review_command(args: Args) -> int:
    """Tell which earlier decisions and fixes a change may undo."""
    report = review(project_of(args, needs_backlog=False), args.range, staged=args.staged, limit=args.limit)
    emit(
        args,
        [item.as_json() for item in report.items],
        () if args.format == "json" else FORMS[args.format](report),
    )
    for remark in {"text": report.unread, "json": [*report.rest, *report.unread]}.get(args.format, ()):
        console.say(remark)
    return int(args.check and (report.fails_check or bool(report.unread)))


@command(
    "pr-section",
    arg("id", "by default the branch's task, or else those that its commits work on", metavar="ID", nargs="?"),
    arg("--range", "the commits to describe; by default the branch and the work tree", metavar="A..B"),
    FORMAT,
)
def _pr_section_command(args: Args) -> None:
    """Print the Memory Context section for a pull request."""
    found, markdown = pr_section(project_of(args), args.id, args.range)
    emit(args, found, [markdown])


@command(
    "verify",
    arg("file", "a builder's JSON or a pull request's text; - for standard input", metavar="FILE"),
    arg("--range", "also check the rules against what these commits add", metavar="A..B"),
    FORMAT,
)
def _verify_command(args: Args) -> int:
    """Check that cited references exist and that no strict rule failed."""
    text = text_or_stdin("-") if args.file == "-" else decode(Path(args.file).read_bytes())
    problems = verify(project_of(args), text, args.range)
    emit(args, {"passed": not problems, "problems": problems}, problems)
    console.say(
        f"{counted(len(problems), 'problem')}." if problems else "Every reference exists, and no strict rule failed."
    )
    return 1 if problems else 0
