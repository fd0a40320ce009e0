smith_module(sandbox_python USES sandbox_jail)
add_dependencies(smith_sandbox_python smith-box)

# smith_extension(NAME SOURCE...)
#
# Makes the Python module _NAME. The limited API makes one build load in every CPython.
function(smith_extension name)
  add_library(_${name} MODULE ${ARGN})
  target_include_directories(_${name} SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS})
  target_include_directories(_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(_${name} PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
  target_link_options(_${name} PRIVATE LINKER:--exclude-libs,ALL,-z,now)
  if(NOT SMITH_SANITIZE)  # The sanitizer must be able to replace operator new and operator delete.
    target_link_options(_${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  set_target_properties(_${name} PROPERTIES PREFIX "" SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${SMITH_HELPER_DIR}/python)
  add_dependencies(smith_sandbox_python _${name})
endfunction()

smith_extension(smith extension/audit.cpp extension/checkpoint.cpp extension/module.cpp)
if(SMITH_SANITIZE)  # It must also load in a Python that has no sanitizer's runtime.
  target_sources(_smith PRIVATE ../values/decode.cpp ../values/encode.cpp)
else()
  target_link_libraries(_smith PRIVATE smith_sandbox_values)
endif()
smith_extension(fork_server extension/fork_server.cpp)
target_link_libraries(_fork_server PRIVATE smith_sandbox_box)
if(NOT SMITH_PRECOMPILE)  # That compiles everything with -fPIC already.
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL set_target_properties
                 smith_base smith_schema smith_sandbox_jail smith_sandbox_box smith_sandbox_python smith_sandbox_library
                 PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

smith_python(sandbox_python lib)

# Only scripts/bench builds it. It lies as deep as smith does, to find the helpers by the same rule.
add_executable(bench-interpreters EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/bench/interpreters.cpp)
target_link_libraries(bench-interpreters PRIVATE smith_sandbox_python)
set_target_properties(bench-interpreters PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
