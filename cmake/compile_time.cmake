# What keeps the build short. Most of a compiler's time goes on the same headers in every file, so a module's files are
# compiled together, and those headers are precompiled.

set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a module together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(SMITH_PRECOMPILE)
  # Some modules go into a Python extension, and all that share a precompiled header must agree on these.
  add_compile_options(-fPIC -fno-semantic-interposition)

  add_library(smith_fmt STATIC cmake/fmt_library.cpp)
  target_include_directories(smith_fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(smith_fmt PRIVATE smith_sanitizers)
else()
  add_library(smith_fmt INTERFACE)
  target_link_libraries(smith_fmt INTERFACE fmt::fmt-header-only)
endif()

# smith_split(TARGET)
#
# Divides a large target into equal translation units, so that a change to one file is soon compiled. Without
# precompiled headers, each further unit would cost too much.
function(smith_split target)
  if(NOT SMITH_PRECOMPILE)
    return()
  endif()
  set(most_files 18)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources files)
  math(EXPR units "(${files} + ${most_files} - 1) / ${most_files}")
  math(EXPR size "(${files} + ${units} - 1) / ${units}")
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE ${size})
endfunction()

# The sets of precompiled headers. A change to one of these files recompiles every user of the set, so a set holds only
# headers that nearly all of its users include.
set(SMITH_HEADERS_base <algorithm> <array> <charconv> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex>
                       <optional> <ranges> <set> <span> <thread> <variant> <vector> <base/result.h>)
set(SMITH_HEADERS_json ${SMITH_HEADERS_base} <schema/codec.h>)
set(SMITH_HEADERS_session ${SMITH_HEADERS_json} <session/session.h> <session/task.h>)
set(SMITH_HEADERS_test ${SMITH_HEADERS_json} <gmock/gmock.h>)

# smith_precompile(TARGET SET)
#
# Gives TARGET one of the sets above, or `none`.
function(smith_precompile target set)
  if(NOT SMITH_PRECOMPILE OR set STREQUAL none)
    return()
  endif()
  if(NOT TARGET headers_${set})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(headers_${set} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_include_directories(headers_${set} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(headers_${set} PRIVATE smith_fmt smith_sanitizers nlohmann_json::nlohmann_json tl::expected
                                                 Threads::Threads)
    target_precompile_headers(headers_${set} PRIVATE ${SMITH_HEADERS_${set}})
    if(set STREQUAL test)
      target_link_libraries(headers_test PRIVATE GTest::gmock)
    endif()
  endif()
  target_precompile_headers(${target} REUSE_FROM headers_${set})
endfunction()
