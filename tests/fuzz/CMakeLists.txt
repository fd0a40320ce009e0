# Without SMITH_FUZZ these are declared and never built, so that the linters see them.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE smith_agent smith_llm smith_mcp_http smith_sandbox_python smith_benchmarks
                                        smith_proxy)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  list(APPEND targets ${name})
endforeach()
pkg_check_modules(EMBEDDED_PYTHON REQUIRED IMPORTED_TARGET python3-embed)
target_link_libraries(values_fuzz PRIVATE smith_sandbox_values PkgConfig::EMBEDDED_PYTHON)
add_custom_target(fuzzers DEPENDS ${targets})
