"""Answering the events of coding agents' hosts."""
