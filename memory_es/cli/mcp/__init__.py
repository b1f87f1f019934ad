"""Where `memory-es mcp` gets its tools: from a server, or else from this process."""
