smith_module(eval USES session PRECOMPILED session)
add_subdirectory(pages)
