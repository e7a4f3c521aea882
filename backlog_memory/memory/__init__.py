"""The memory document, and the store that keeps one for each task."""
