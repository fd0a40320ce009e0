smith_module(sandbox USES contract jail)
add_dependencies(smith_sandbox smith-box smith_extension)

# The limited API makes one build load in every CPython. It is never sanitized: its host process is not.
pkg_check_modules(PYTHON REQUIRED python3>=3.10)
add_library(smith_extension MODULE extension/audit.cpp extension/checkpoint.cpp extension/module.cpp)
target_include_directories(smith_extension SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS})
target_include_directories(smith_extension PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(smith_extension PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_options(smith_extension PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
set_target_properties(smith_extension PROPERTIES OUTPUT_NAME _smith PREFIX "" SUFFIX .abi3.so
                      CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${SMITH_HELPER_DIR}/python)

smith_python(sandbox)
