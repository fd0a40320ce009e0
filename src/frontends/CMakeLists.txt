add_subdirectory(cli)
add_subdirectory(conversation)
add_subdirectory(mcp)
add_subdirectory(runs)
