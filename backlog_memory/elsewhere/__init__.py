"""Work on tasks in other worktrees and on unmerged branches. It is read and gated, and never changed or copied."""
