# The static tool server links this target, so HTTP is a target of its own.
smith_module(mcp USES schema)

add_subdirectory(../http/server http_server)
add_subdirectory(http)
add_subdirectory(toolbox)
