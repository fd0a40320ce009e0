add_subdirectory(jail)
add_subdirectory(python)
