# smith_module(NAME [FOLDERS folder...] [USES module...] [LIBRARIES target...] [PRECOMPILED set])
#
# Makes the library smith_NAME of the .cpp files in the current folder and in FOLDERS below it, and a test program of
# those in the matching folder of tests/unit. USES names the modules whose headers it may include. PRECOMPILED
# names a set of headers in compile_time.cmake, by default `json`.
function(smith_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PRECOMPILED "FOLDERS;USES;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND smith_)
  add_library(smith_${name} STATIC ${sources})
  target_include_directories(smith_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(smith_${name} PUBLIC ${arg_USES} smith_sanitizers PRIVATE ${arg_LIBRARIES})
  smith_split(smith_${name})
  if(NOT arg_PRECOMPILED)
    set(arg_PRECOMPILED json)
  endif()
  smith_precompile(smith_${name} ${arg_PRECOMPILED})

  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src OUTPUT_VARIABLE folder)
  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${folder}/*.cpp)
  if(SMITH_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
    target_link_libraries(${name}_test PRIVATE smith_${name} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
    smith_precompile(${name}_test test)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)
  endif()
endfunction()

# smith_helper(NAME MODULE)
#
# Makes the program NAME of the current folder's main.cpp. It is linked statically, so that it starts quickly and runs
# in any image. The sanitizers need the dynamic loader.
function(smith_helper name module)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE smith_${module})
  smith_precompile(${name} json)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SMITH_HELPER_DIR})
  if(SMITH_SANITIZE)
    # The leak check traces its own process, which a jail denies.
    file(CONFIGURE OUTPUT no_leak_check.cpp CONTENT "extern \"C\" int __lsan_is_turned_off() { return 1; }\n")
    target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_leak_check.cpp)
  else()
    target_link_options(${name} PRIVATE -static)
  endif()
endfunction()

# smith_embed(MODULE FILE...)
#
# Makes each text file, named from the project's root, a constant of the module. After
# `#include "embedded/prompts/function_system.txt.h"`, smith::embedded::function_system holds that file's text.
function(smith_embed module)
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
    file(READ ${PROJECT_SOURCE_DIR}/${file} text)
    cmake_path(GET file STEM stem)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${file}.h @ONLY CONTENT
"#pragma once
#include <string_view>
namespace smith::embedded {
inline constexpr std::string_view @stem@ = R\"embedded(@text@)embedded\";
}
")
  endforeach()
  target_include_directories(smith_${module} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# smith_python(MODULE FOLDER)
#
# Puts the .py files under FOLDER into the helpers' python/. They are compiled for the system's Python
# here, because a jail cannot write a cache. Python is told not to check these caches: copying changes the times
# that it would compare.
function(smith_python module folder)
  find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*.py)
  foreach(script IN LISTS scripts)
    set(copy ${SMITH_HELPER_DIR}/python/${script})
    add_custom_command(OUTPUT ${copy} DEPENDS ${folder}/${script} COMMENT "Copying ${script}"
                       COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${script} ${copy}
                       COMMAND ${SYSTEM_PYTHON} -I -m compileall -q -f --invalidation-mode unchecked-hash
                               -s ${SMITH_HELPER_DIR} ${copy})
    list(APPEND copies ${copy})
  endforeach()
  add_custom_target(smith_${module}_python DEPENDS ${copies})
  add_dependencies(smith_${module} smith_${module}_python)
endfunction()
