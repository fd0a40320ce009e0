smith_module(eval USES session)
add_subdirectory(pages)
