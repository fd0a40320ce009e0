# The vocabulary and the seams: headers only, with no logic.
add_library(smith_protocol INTERFACE)
target_link_libraries(smith_protocol INTERFACE smith_sandbox)
