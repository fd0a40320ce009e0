smith_module(frontends_mcp USES benchmarks mcp_http tasks)
