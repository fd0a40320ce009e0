add_subdirectory(diff)
add_subdirectory(images)
smith_module(workspace FOLDERS apply network secrets snapshot toolchains updates view USES sandbox_jail workspace_diff)
add_dependencies(smith_workspace smith-diff smith-tools)
