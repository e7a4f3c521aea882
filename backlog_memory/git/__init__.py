"""The one way into git: running it, reading objects, and parsing its logs and diffs."""
