# The .deb and the tarball that CPack makes of an installation.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME agent-smith)
set(CPACK_PACKAGE_FILE_NAME agent-smith-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Agent Smith contributors <agent-smith@example.invalid>"
    CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "coding agent that works in a sandbox, within a budget")
set(CPACK_PACKAGE_DESCRIPTION
"A language model acts by writing Python, which runs in a sandbox that needs no
root and no daemon. Agent Smith fixes bugs in a repository and verifies the
patch, runs and grades MBPP and SWE-bench, and serves its tools over MCP.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/finish_package.cmake)
set(CPACK_SMITH_DOC_DIR ${SMITH_DOC_DIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file postinst prerm triggers)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/${file})
endforeach()

# What smith needs besides the libraries that it links, which finish_package.cmake adds.
set(CPACK_SMITH_DEPENDS "ca-certificates, git, python3 (>= 3.10), python3-venv, ripgrep, universal-ctags")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, podman | docker.io, skopeo, umoci")

include(CPack)
