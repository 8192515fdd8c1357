"""Serves the collections to agents, by the Model Context Protocol. It needs the `mcp` extra."""
