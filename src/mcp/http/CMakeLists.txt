smith_module(mcp_http USES mcp http http_server)
