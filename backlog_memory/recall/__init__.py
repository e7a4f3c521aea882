"""Getting memory back: the search index, related tasks, and the context that agents are given."""
