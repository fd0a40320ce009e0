find_package(CLI11 REQUIRED)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

smith_module(cli USES eval eval_pages LIBRARIES CLI11::CLI11 PkgConfig::EDIT PkgConfig::TOML)
# CLI11 is slow to compile, and this file seldom changes.
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
smith_embed(cli packaging/manual_page.in packaging/completion/for_bash.bash packaging/completion/for_fish.fish
            packaging/completion/for_zsh.zsh)

add_executable(smith main.cpp)
target_link_libraries(smith PRIVATE smith_cli)
set_target_properties(smith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SMITH_BIN_DIR})
