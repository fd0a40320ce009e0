# The interfaces of an interpreter and of the tools that it offers: headers only.
add_library(smith_sandbox INTERFACE)
target_link_libraries(smith_sandbox INTERFACE smith_schema)

pkg_check_modules(PYTHON REQUIRED python3>=3.10)
add_subdirectory(jail)
add_subdirectory(values)
add_subdirectory(python)
add_subdirectory(library)
