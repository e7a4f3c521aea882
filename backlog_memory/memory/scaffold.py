"""The files beside the memories that tell git how to treat them."""

TASK_MEMORIES = ("*-[0-9]*.md", "[0-9][0-9]*/*.md", "archive/**/*.md")


SCAFFOLD = {
    "memory/.gitattributes": "# For clones without backlog-memory's merge driver, which overrides this.\n"
    + "".join(f"/{pattern} merge=union\n" for pattern in TASK_MEMORIES),
    "memory/.gitignore": ".context.md\n.local/\n.*.tmp\n",
    # Without it, git takes the last file to leave `archive/` for a rename of the whole folder.
    "memory/archive/.gitkeep": "",
}
