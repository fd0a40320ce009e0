# The static smith-tools links this target, so HTTP is a target of its own.
smith_module(mcp USES rpc)

add_subdirectory(../http/server http_server)
add_subdirectory(http)
add_subdirectory(toolbox)
