"""Which notes concern some code, some words or a task, and whether they still hold."""
