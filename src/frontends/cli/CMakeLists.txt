find_package(CLI11 REQUIRED)
pkg_check_modules(EDIT REQUIRED libedit)

smith_module(frontends_cli FOLDERS arguments commands options terminal trust views USES eval eval_pages frontends_mcp LIBRARIES CLI11::CLI11)
# Each shared library delays every start. So libedit is loaded when it is first used,
# by a name that differs between distributions.
target_include_directories(smith_frontends_cli SYSTEM PRIVATE ${EDIT_INCLUDE_DIRS})
file(REAL_PATH ${EDIT_LINK_LIBRARIES} libedit)
string(REGEX MATCH "libedit\\.so\\.[0-9]+" libedit ${libedit})
target_compile_definitions(smith_frontends_cli PRIVATE SMITH_LIBEDIT="${libedit}")
# CLI11 is slow to compile, and this file seldom changes.
set_source_files_properties(arguments/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
smith_embed(frontends_cli packaging/manual_page.in packaging/completion/for_bash.bash packaging/completion/for_fish.fish
            packaging/completion/for_zsh.zsh)

add_executable(smith main.cpp)
target_link_libraries(smith PRIVATE smith_frontends_cli)
target_link_options(smith PRIVATE LINKER:--export-dynamic-symbol=_gnutls_global_init_skip)
if(NOT SMITH_SANITIZE)
  target_link_options(smith PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(smith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SMITH_BIN_DIR})
