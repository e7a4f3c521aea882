"""Getting notes back: their state, those about some code, `why`, search and related tasks."""
