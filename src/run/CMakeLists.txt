smith_module(run USES agent llm local mcp mcp_http report tasks workspace)
