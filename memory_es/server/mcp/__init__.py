"""Memory as MCP tools. Only `protocol` and `endpoint` import the `mcp` package, which is heavy."""
