"""Memories and knowledge files that tests of several packages start from."""

from backlog_memory.memory.entries import add_blocks, note_block
from tests.scratch import memory_text

CAUSE = "The feed repeated rows, because the vendor resends a page."


def fill_memory(repo, number, **sections):
    repo.task(number, "In Progress")
    blocks = [
        (name.replace("_", " "), note_block(note, "2025-01-03 10:00"))
        for name, notes in sections.items()
        for note in notes
    ]
    repo.write(f"backlog/memory/task-{number}.md", add_blocks(memory_text(number), blocks))


def know(repo, name, kind, head="", body="Text."):
    repo.write(f"backlog/memory/knowledge/{name}.md", f"---\nkind: {kind}\n{head}\n---\n# {name.title()}\n\n{body}\n")


def class_rule(repo, enforcement="strict"):
    settings = [f"enforcement={enforcement}", "paths=src/**/*.tsx", r"forbid=extends (React\.)?Component"]
    repo.cli(
        "learn",
        "rule",
        "No class components",
        "Use only functional components",
        *(f"--set={setting}" for setting in settings),
    )
