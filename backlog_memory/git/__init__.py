"""Asking git: running it, reading objects, and parsing its logs and diffs."""
