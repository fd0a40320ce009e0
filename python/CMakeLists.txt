# The Python package. In the build folder, python/agent_smith is laid out as in the wheel, so tests import it from there.

if(SMITH_SANITIZE)  # A Python that was built without the sanitizers cannot load their code.
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/agent_smith)

# It links the shared libstdc++ and libgcc: a second unwinder would abort when Python ends a daemon thread inside it.
add_library(agent_smith MODULE binding/bridge.cpp binding/module.cpp)
target_link_libraries(agent_smith PRIVATE smith_sandbox_library smith_sandbox_values)
target_compile_definitions(agent_smith PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_options(agent_smith PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(agent_smith PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                      CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB sources CONFIGURE_DEPENDS agent_smith/*.py agent_smith/*.pyi agent_smith/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(target IN LISTS sources ITEMS ${SMITH_BIN_DIR} ${PROJECT_BINARY_DIR}/libexec)
  cmake_path(GET target FILENAME name)
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()

# The wheel's files. pip compiles the Python among them, for the version that it installs to.
set(only_on_request COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} DESTINATION agent_smith ${only_on_request})
install(TARGETS agent_smith DESTINATION agent_smith ${only_on_request})
install(TARGETS smith DESTINATION agent_smith/bin ${only_on_request})
set(HELPER_DESTINATION agent_smith/libexec/smith)
configure_file(${PROJECT_SOURCE_DIR}/cmake/install_helpers.cmake.in install_helpers.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_helpers.cmake ${only_on_request})
