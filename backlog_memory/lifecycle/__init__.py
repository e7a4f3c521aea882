"""Keeping each memory where its task's current state says it belongs."""
