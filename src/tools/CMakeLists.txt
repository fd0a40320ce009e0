smith_module(tools USES mcp LIBRARIES resolv)
smith_helper(smith-tools tools)
