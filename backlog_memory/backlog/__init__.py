"""A Backlog.md project: its tasks, its settings and its folders."""
