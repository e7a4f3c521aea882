"""Recall, false alarms and time, beside detect-secrets and betterleaks. Neither is allowed to verify a candidate."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import unseen
from benchmarks.harness import Timer, print_table
from tests import fakes, notes_corpus
from tests.gate.test_scanner import RULES
from tests.scratch import Scratch

SEEDS = range(3)
LONG_LINES = (" ", "password", "eyJ", "\x1b[1m", "%25", "&amp;")


def _ours(repo: Scratch, path: str) -> list[str]:
    return [found["path"] for found in repo.json("scan", path, status=None)]


def _detect_secrets(repo: Scratch, path: str) -> list[str]:
    return list(json.loads(repo.run("detect-secrets", "scan", "--no-verify", "--all-files", path).stdout)["results"])


def _betterleaks(repo: Scratch, path: str) -> list[str]:
    offline = {"BETTERLEAKS_VALIDATE": "false", "BETTERLEAKS_ANALYZE": "false"}
    repo.run("betterleaks", "fs", path, "--silent", "--output", "leaks.json", status=None, **offline)
    report = repo.read("leaks.json")
    return [file.name for file in (repo.root / "notes").iterdir() if file.name in report]


SCANNERS: dict[str, Callable[[Scratch, str], list[str]]] = {
    "backlog-memory": _ours,
    "detect-secrets": _detect_secrets,
    "betterleaks": _betterleaks,
}


def _write_corpus(repo: Scratch) -> dict[str, set[str]]:
    """One item to a file, so that a scanner gets the credit whichever line it names."""
    personal_kinds = ("email", "card", "ssn", "phone", "identity-number", "birth-date")
    lines = {
        "secret": notes_corpus.SECRETS + [rule.catches for rule in RULES if rule.kind not in personal_kinds],
        "personal": notes_corpus.PERSONAL + [rule.catches for rule in RULES if rule.kind in personal_kinds],
        "harmless": notes_corpus.HARMLESS + [rule.passes for rule in RULES],
    }
    names: dict[str, set[str]] = {label: set() for label in lines}
    for label, templates in lines.items():
        for at, text in enumerate(fakes.fill(template, seed) for template in templates for seed in SEEDS):
            repo.write(f"notes/{label}-{at}.md", f"## Notes\n\nWhat we saw today.\n\n{text}\n")
            names[label].add(f"{label}-{at}.md")
    return names


def _compare(repo: Scratch, timer: Timer) -> None:
    names, rows = _write_corpus(repo), []
    repo.write("clean.md", ("- The token refresh now retries, and the password field keeps its focus.\n" * 70)[:5000])
    for _ in range(7):
        timer.time("python", repo.run, sys.executable, "-c", "pass")
        for name, scan in SCANNERS.items():
            timer.time(name, scan, repo, "clean.md")
    for name, scan in SCANNERS.items():
        flagged = {Path(path).name for path in scan(repo, "notes")}
        shares = [f"{len(flagged & files) / len(files):.2f}" for files in names.values()]
        rows.append([name, *shares, f"{timer.median(name) / timer.median('python'):.1f}"])
    counts = [f"{label} ({len(files)})" for label, files in names.items()]
    print_table(["Share flagged", *counts, "Clean 5 KB note, start-ups"], rows)


def _long_lines(repo: Scratch, timer: Timer) -> None:
    def scan(path: str) -> None:
        assert _ours(repo, path), "the secret at the end of the line was missed"

    rows = []
    for filler in LONG_LINES:
        for size in (1, 2):
            repo.write("long.md", filler * (size * 1_000_000 // len(filler)) + " " + fakes.token())
            timer.time(f"{filler}{size}", scan, "long.md")
        one, two = (timer.median(f"{filler}{size}") for size in (1, 2))
        rows.append([repr(filler), f"{one:.2f} s", f"{two / one:.1f}"])
    print_table(["One line of", "1 MB", "2 MB over 1 MB"], rows)


def _sets() -> None:
    rows = [[name, *unseen.shares(list(unseen.read(name, seed=0)))] for name in unseen.names()]
    print_table(["Share flagged in set", "Secrets", "Personal data", "Look-alikes"], rows)


def run(folder: Path) -> None:
    repo, timer = Scratch.create(folder / "repo"), Timer()
    _sets()
    _compare(repo, timer)
    _long_lines(repo, timer)
