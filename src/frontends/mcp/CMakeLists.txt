smith_module(frontends_mcp USES mcp_http tasks)
