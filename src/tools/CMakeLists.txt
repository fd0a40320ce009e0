smith_module(tools USES mcp)
smith_helper(smith-tools tools)
