smith_module(run USES agent datasets images llm local mcp mcp_http report tasks workspace)
