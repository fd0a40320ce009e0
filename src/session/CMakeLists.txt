smith_module(session USES agent llm mcp_toolbox report sandbox_python workspace)
