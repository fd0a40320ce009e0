# The vocabulary and the seams: headers only, with no logic.
add_library(smith_contract INTERFACE)
target_link_libraries(smith_contract INTERFACE smith_schema)
