smith_module(eval USES run)
add_subdirectory(pages)
smith_embed(eval prompts/repo_system.txt)
