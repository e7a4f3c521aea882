"""The scanner as one project uses it: its settings, its allowlist, and what to do with a finding."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any

from backlog_memory.backlog.project import ALLOWLIST, Project
from backlog_memory.backlog.settings import Settings
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, RefusedError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line, printable
from backlog_memory.gate import scanner
from backlog_memory.gate.scanner import Finding

_COMMIT_ID = regex(r"[0-9a-f]{7,64}")
_ALLOWLIST_HEADING = "# Values that may be committed: a hash of each, then the reason.\n"


class Gate:
    """Checks and masks text with one project's settings and allowlist."""

    def __init__(self, project: Project | None, settings: Settings | None = None) -> None:
        self.project = project
        self._repo = project.repo if project else None
        self.settings = settings or (project.settings if project else Settings())

    @classmethod
    def joined(cls, gates: Sequence["Gate"]) -> "Gate":
        """Return the gate for what belongs to no one backlog, with the patterns and the allowed values of them all."""
        patterns = {name: pattern for gate in gates for name, pattern in gate.settings.patterns.items()}
        gate = cls(None, Settings(patterns=patterns))
        gate._repo = gates[0]._repo
        gate._allowed = {digest for each in gates for digest in each._allowed}
        return gate

    @classmethod
    def allowing_nothing(cls, project: Project) -> "Gate":
        gate = cls(project)
        gate._allowed = set()
        return gate

    @cached_property
    def _allowed(self) -> set[str]:
        lines = (allowlist_of(self.project) if self.project else "").lower().splitlines()
        return {line.split()[0] for line in lines if line.strip()}

    def findings(self, text: str, *, pii: bool = True) -> list[Finding]:
        found = scanner.scan(text, pii=pii and self.settings.pii != "off", patterns=self.settings.patterns)
        found = [finding for finding in found if not scanner.is_allowed(finding, text, self._allowed)]
        return [finding for finding in found if not self._is_commit(text[finding.start : finding.end])]

    def _is_commit(self, value: str) -> bool:
        """Tell whether a value is the id of a commit here. After a word such as "token", its shape cannot tell."""
        if not (self._repo and _COMMIT_ID.fullmatch(value)):
            return False
        with suppress(GitError):  # it is asked on stdin, because arguments show in the process list
            return self._repo.run("cat-file", "--batch-check=%(objecttype)", stdin=f"{value}\n".encode()) == "commit\n"
        return False

    def blocks(self, finding: Finding) -> bool:
        return finding.category == "secret" or self.settings.pii == "block"

    def check(self, text: str, already_in: str = "") -> None:
        """Refuse a text that is about to be written, unless an earlier version had the same findings."""
        inherited = {finding.fingerprint for finding in self.findings(already_in)} if already_in else set()
        findings = [finding for finding in self.findings(text) if finding.fingerprint not in inherited]
        if blocking := [finding for finding in findings if self.blocks(finding)]:
            raise RefusedError(
                f"Nothing was written: the text holds {_describe(blocking)}. "
                "Redact the value, or say where it is kept instead, and write it again."
            )
        if findings:
            console.remark(f"warning: the text holds {_describe(findings)}. `backlog-memory redact` removes it.")

    def mask(self, text: str) -> str:
        return scanner.replace(text, self.findings(text))

    def outgoing(self, text: str) -> str:
        """Make a text fit to show. What is masked is just what `check` would have found in it."""
        return printable(self.mask(text))

    def masker(self, whole: str) -> Callable[[str], str]:
        """Return `outgoing` for the parts of a text, which alone may lack the context that gives a value away."""
        pieces = {
            line.strip(): scanner.marker(finding)
            for finding in self.findings(whole)
            for line in printable(whole[finding.start : finding.end]).split("\n")
            if len(line.strip()) >= 4
        }

        def mask_part(part: str) -> str:
            part = printable(part)
            for piece in sorted(pieces, key=len, reverse=True):
                part = part.replace(piece, pieces[piece])
            return part

        return mask_part

    def outgoing_value(self, value: Any, name: str = "") -> Any:
        """Return a JSON value with its findings masked, each text judged together with the key that names it."""
        if isinstance(value, dict):
            return {self.mask(key): self.outgoing_value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.outgoing_value(item, name) for item in value]
        if not isinstance(value, str):
            return value
        line = named_value(name, value)
        return self.masker(line)(value) if self.findings(line) else value


def masked_message(message: str) -> str:
    """Mask an error or a warning of ours. It may quote a file's name or what was typed, and either may be a secret."""
    return Gate(None).outgoing(message)


def named_value(name: str, value: object) -> str:
    """Write a JSON value as the scanner expects to see one: unescaped, and beside its name."""
    return f'{name}: "{value}"' if isinstance(value, str) and not {'"', "\n"} & set(value) else f"{name}: {value}"


def _describe(findings: list[Finding]) -> str:
    nouns = {"secret": "a secret", "pii": "personal data"}
    return ", ".join(f"{nouns[found.category]} ({found.kind}, line {found.line})" for found in findings[:5])


def allowlist_of(project: Project) -> str:
    tree, path = project.tree_of(project.own_file(ALLOWLIST))
    return tree.read(path) or ""


def allow(project: Project, digest: str, reason: str) -> bool:
    """Permit the value that has this hash. False if it was permitted already."""
    with project.lock() if project.backlog_dir.is_dir() else nullcontext():  # the lock would make that folder
        text = allowlist_of(project) or _ALLOWLIST_HEADING
        if digest in text.lower():
            return False
        tree, path = project.tree_of(project.own_file(ALLOWLIST))
        tree.write(path, f"{text.rstrip()}\n{digest}  {one_line(reason)}\n")
    return True
