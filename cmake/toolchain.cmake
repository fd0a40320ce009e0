# Compiler settings and the libraries that every module shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# This warning is about headers, and a unity build makes every source file look like one.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# clang blames us for a deprecated function that g++ 12's own stable_sort calls.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# With -Os, g++ would copy every string with `rep movsb`, which is slow for short ones.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<CONFIG:Release>:-mstringop-strategy=libcall>)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(SMITH_WERROR)
  add_compile_options(-Werror)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# A build folder is laid out like an installation, so smith finds its helpers by one rule.
set(SMITH_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(SMITH_HELPER_DIR ${PROJECT_BINARY_DIR}/libexec/smith)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tl-expected REQUIRED)

add_library(smith_sanitizers INTERFACE)
if(SMITH_SANITIZE)
  target_compile_options(smith_sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(smith_sanitizers INTERFACE -fsanitize=address,undefined)
endif()

if(SMITH_FUZZ)
  target_compile_options(smith_sanitizers INTERFACE -fsanitize=fuzzer-no-link)
endif()

if(SMITH_TESTS)
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK rapidcheck REQUIRED)
  enable_testing()
endif()
