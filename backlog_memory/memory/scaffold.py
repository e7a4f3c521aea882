"""The files beside the memories that tell git how to treat them."""

from backlog_memory.base.text import split_lines

TASK_MEMORIES = ("*-[0-9]*.md", "[0-9][0-9]*/*.md", "archive/**/*.md")
ATTRIBUTES = "memory/.gitattributes"

SCAFFOLD = {
    ATTRIBUTES: "# Without backlog-memory's merge driver, git merges these as usual and may stop.\n"
    "# Then run `backlog-memory resolve`, which settles the conflict.\n"
    + "".join(f"/{pattern} merge=text\n" for pattern in TASK_MEMORIES),
    "memory/.gitignore": ".context.md\n.local/\n.*.tmp\n",
    # Without it, git takes the last file to leave `archive/` for a rename of the whole folder.
    "memory/archive/.gitkeep": "",
}

_UNION_LINES = {
    "# For clones without backlog-memory's merge driver, which overrides this.",
    *(f"/{pattern} merge=union" for pattern in TASK_MEMORIES),
}


def without_union(attributes: str) -> str:
    """Replace the `merge=union` that we once wrote, which brings deleted notes and redacted secrets back."""
    lines = split_lines(attributes)
    kept = [line for line in lines if line.strip() not in _UNION_LINES]
    return attributes if kept == lines else SCAFFOLD[ATTRIBUTES] + "".join(kept)
