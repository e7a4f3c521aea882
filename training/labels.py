"""Reading the labels, with each text taken from a clone of its repository."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.tasks import parse_task
from backlog_memory.notes import from_commit, from_task, message, prose
from backlog_memory.notes.prose import Sentence

LABELS = Path(__file__).with_name("labels.jsonl")


class Text(NamedTuple):
    repo: str
    source: str  # "commit" or "task"
    sentences: list[Sentence]
    kinds: list[str | None]  # of each sentence that is a reason


def read(clones: Path) -> Iterator[Text]:
    for row in map(json.loads, LABELS.read_text("utf-8").splitlines()):
        clone = _clone_of(clones, row["repo"])
        if "commit" in row:
            subject, text = _git(clone, "log", "-1", "--format=%s%x02%b", row["commit"]).split("\x02")
            source, sentences = "commit", from_commit.sentences_of(message.parse(f"{subject}\n\n{text}"))
        else:
            text = _git(clone, "cat-file", "blob", row["blob"])
            passages = from_task.passages_of(parse_task("tasks/task-1.md", text))
            source, sentences = (
                "task",
                prose.sentences_in(from_task.written_afterwards(passages, with_description=True)),
            )
        yield Text(row["repo"], source, sentences, list(_kinds(text, sentences, row["reasons"])))


def _clone_of(clones: Path, repo: str) -> Path:
    folder = clones / repo.replace("/", "+")
    if not folder.is_dir():
        raise SystemExit(f"There is no {folder}. Run: git clone --bare https://github.com/{repo} {folder}")
    return folder / "repo" if (folder / "repo").is_dir() else folder


def _git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout.decode(
        "utf-8", "replace"
    )


def _kinds(text: str, sentences: list[Sentence], reasons: list[list]) -> Iterator[str | None]:
    """Find each sentence in the text by its words, and yield the kind of the label that covers most of it."""
    position = 0
    for sentence in sentences:
        found = re.compile(r"\W+".join(re.findall(r"\w+", sentence.text))).search(text, position)
        start, position = found.span() if found else (position, position)
        covered = {
            kind: min(position, last) - max(start, first)
            for first, last, kind in reasons
            if first < position and last > start
        }
        yield max(covered, key=covered.get) if 2 * sum(covered.values()) > position - start else None
