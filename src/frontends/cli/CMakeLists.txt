add_subdirectory(arguments)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

smith_module(frontends_cli FOLDERS commands options terminal trust views
             USES cache eval_pages frontends_acp frontends_cli_arguments frontends_chat frontends_mcp frontends_runs
             LIBRARIES PkgConfig::EDIT PRECOMPILED session)
smith_embed(frontends_cli packaging/completion/for_bash.bash packaging/completion/for_fish.fish
            packaging/completion/for_zsh.zsh)

add_executable(smith main.cpp)
target_link_libraries(smith PRIVATE smith_frontends_cli)
if(NOT SMITH_SANITIZE)
  target_link_options(smith PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(smith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SMITH_BIN_DIR})
