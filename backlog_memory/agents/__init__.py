"""Coding agents: what each host is given, how it is set up, and the MCP server."""
