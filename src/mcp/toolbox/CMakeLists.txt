smith_module(mcp_toolbox USES mcp protocol)
