# The interfaces of an interpreter and of the tools that it offers: headers only.
add_library(smith_sandbox INTERFACE)
target_link_libraries(smith_sandbox INTERFACE smith_schema)

add_subdirectory(jail)
add_subdirectory(python)
