add_subdirectory(diff)
smith_module(workspace USES jail workspace_diff)
add_dependencies(smith_workspace smith-diff smith-tools)
