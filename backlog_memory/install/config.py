"""Writing our section of the repository's git config, which names the merge driver."""

import re

from backlog_memory.git.repo import Repo
from backlog_memory.install.edits import Edits


def set_value(repo: Repo, edits: Edits, section: str, name: str, value: str) -> None:
    if repo.config(f"{section}.{name}") != value:
        edits.note("set", f"git config {section}")
        if not edits.dry_run:
            repo.run("config", "--local", f"{section}.{name}", value)


def remove_sections(repo: Repo, edits: Edits, prefix: str) -> None:
    """Remove each section whose name starts with this."""
    keys = repo.ask("config", "--local", "--name-only", "--get-regexp", f"^{re.escape(prefix)}") or ""
    for section in dict.fromkeys(key.rpartition(".")[0] for key in keys.splitlines()):
        edits.note("remove", f"git config {section}")
        if not edits.dry_run:
            repo.run("config", "--local", "--remove-section", section)
