add_subdirectory(input)
add_subdirectory(text)
