cmake_minimum_required(VERSION 3.22)
project(AgentSmith VERSION 0.1.0 LANGUAGES CXX)

option(SMITH_TESTS "Build the unit tests" OFF)
option(SMITH_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SMITH_FUZZ "Instrument for libFuzzer, which needs clang" OFF)
option(SMITH_PRECOMPILE "Compile the common headers and fmt only once, as the presets do" OFF)
option(SMITH_WERROR "Treat warnings as errors" OFF)

include(cmake/toolchain.cmake)
include(cmake/compile_time.cmake)
include(cmake/modules.cmake)

# A module that is a folder of src/ states what it may use in its own CMakeLists.txt.
file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(python)

if(SMITH_TESTS OR SMITH_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)
