# What `cmake --install` puts under its prefix. No file names that prefix, so an installation can be moved.

set(SMITH_DOC_DIR share/doc/agent-smith)

set(page ${PROJECT_BINARY_DIR}/share/man/man1/smith.1)
add_custom_command(OUTPUT ${page} DEPENDS smith COMMENT "Writing the manual page"
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/man/man1
                   COMMAND smith __manual > ${page})
add_custom_target(manual ALL DEPENDS ${page})

# After `sudo cmake --install` this file is root's, and the next installation or package could not write it.
install(CODE "file(REMOVE [[${PROJECT_BINARY_DIR}/install_manifest.txt]])")

install(TARGETS smith DESTINATION bin)
set(HELPER_DESTINATION libexec/smith)
configure_file(cmake/install_helpers.cmake.in install_helpers.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_helpers.cmake)

install(FILES ${page} DESTINATION share/man/man1)
install(FILES packaging/completion/for_bash.bash DESTINATION share/bash-completion/completions RENAME smith)
install(FILES packaging/completion/for_fish.fish DESTINATION share/fish/vendor_completions.d RENAME smith.fish)
install(FILES packaging/completion/for_zsh.zsh DESTINATION share/zsh/site-functions RENAME _smith)

# These keep the layout of the source tree, so that the links between them work.
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md SECURITY.md DESTINATION ${SMITH_DOC_DIR})
install(DIRECTORY docs examples DESTINATION ${SMITH_DOC_DIR})
