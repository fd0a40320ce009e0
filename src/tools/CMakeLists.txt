smith_module(tools USES mcp sandbox_jail)
smith_helper(smith-tools tools)
