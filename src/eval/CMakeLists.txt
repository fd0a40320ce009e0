smith_module(eval USES benchmarks)
add_subdirectory(pages)
smith_embed(eval prompts/repo_system.txt)
