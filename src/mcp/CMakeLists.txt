# The static smith-tools links this target, so HTTP is a target of its own. For the same reason libcrypto is linked by
# name, which a static link accepts, and the one file that uses it is compiled apart.
smith_module(mcp USES rpc LIBRARIES crypto)
set_source_files_properties(resource.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(../http/server http_server)
add_subdirectory(http)
add_subdirectory(toolbox)
