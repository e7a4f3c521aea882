"""A Backlog.md project: its folders, settings, tasks and their states."""
