smith_module(mcp_http USES mcp http http_server LIBRARIES crypto)

# Our server and client as the official conformance suite wants them. Only scripts/conformance builds it.
add_executable(mcp-fixture EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/conformance/fixture.cpp)
target_link_libraries(mcp-fixture PRIVATE smith_mcp_http)
set_target_properties(mcp-fixture PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
