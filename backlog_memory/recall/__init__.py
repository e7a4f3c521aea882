"""Getting notes back: the index, search, related tasks and the reasons behind a file."""
