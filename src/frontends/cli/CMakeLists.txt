find_package(CLI11 REQUIRED)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

smith_module(frontends_cli FOLDERS arguments commands options terminal trust views USES cache eval_pages frontends_mcp
             LIBRARIES CLI11::CLI11 PkgConfig::EDIT)
# CLI11 is slow to compile, and this file seldom changes.
set_source_files_properties(arguments/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
smith_embed(frontends_cli packaging/manual_page.in packaging/completion/for_bash.bash packaging/completion/for_fish.fish
            packaging/completion/for_zsh.zsh)

add_executable(smith main.cpp)
target_link_libraries(smith PRIVATE smith_frontends_cli)
if(NOT SMITH_SANITIZE)
  target_link_options(smith PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(smith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SMITH_BIN_DIR})
