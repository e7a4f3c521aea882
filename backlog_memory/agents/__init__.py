"""Coding agents: the table of hosts, their events, and the context file."""
