smith_module(eval USES run)
add_subdirectory(pages)
