"""Reading the labelled texts from clones of their repositories, and more commits from the same clones."""

import json
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.tasks import parse_task
from backlog_memory.notes import from_commit, from_task, message, prose
from backlog_memory.notes.prose import Sentence

LABELS = Path(__file__).with_name("labels.jsonl")
LATEST_COMMITS, UNLABELLED_COMMITS = 8000, 3000  # of a repository
MOST_SENTENCES = 25  # a longer message is a squash or a changelog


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


def unlabelled(clones: Path) -> Iterator[Text]:
    """Yield a sample of the other commits that have prose. A body that is repeated counts once."""
    rows = list(map(json.loads, LABELS.read_text("utf-8").splitlines()))
    labelled = {row.get("commit") for row in rows}
    for repo in sorted({row["repo"] for row in rows}):
        log = _git(_clone_of(clones, repo), "log", f"-{LATEST_COMMITS}", "--format=%x01%H%x02%an%x02%s%x02%b")
        commits = (entry.split("\x02", 3) for entry in log.split("\x01")[1:])
        subjects = {
            body: subject
            for commit, author, subject, body in commits
            if not (commit in labelled or from_commit.is_bot(author))
        }
        read = (from_commit.sentences_of(message.parse(f"{subject}\n\n{body}")) for body, subject in subjects.items())
        texts = [Text(repo, "commit", one, [None] * len(one)) for one in read if 0 < len(one) <= MOST_SENTENCES]
        yield from random.Random(1).sample(texts, min(len(texts), UNLABELLED_COMMITS))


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
