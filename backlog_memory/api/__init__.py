"""The operations behind the command line, MCP and the public classes."""
