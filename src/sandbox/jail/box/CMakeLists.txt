find_library(SECCOMP_STATIC libseccomp.a REQUIRED)

add_executable(make-filters filter/main.cpp)
target_link_libraries(make-filters PRIVATE smith_base ${SECCOMP_STATIC})
smith_precompile(make-filters base)
add_custom_command(OUTPUT filters.cpp DEPENDS make-filters
                   COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:make-filters> filters.cpp)
add_library(seccomp_filters STATIC ${CMAKE_CURRENT_BINARY_DIR}/filters.cpp)
target_include_directories(seccomp_filters PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(seccomp_filters PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

smith_module(sandbox_box FOLDERS broker USES sandbox_jail LIBRARIES seccomp_filters ${SECCOMP_STATIC} PRECOMPILED base)
smith_helper(smith-box sandbox_box)
