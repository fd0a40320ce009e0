# CPack runs this on the files that it has gathered, before it packs them.

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(docs "${prefix}/${CPACK_SMITH_DOC_DIR}")
set(packaging "${CMAKE_CURRENT_LIST_DIR}/../packaging")

# Finds the packages of the linked libraries. CPack's own use of dpkg-shlibdeps skips the tarball and the Python modules.
file(GLOB_RECURSE modules "${prefix}/libexec/*.so")
file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "")
file(MAKE_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}/DEBIAN")
execute_process(COMMAND dpkg-shlibdeps -O "${prefix}/bin/smith" ${modules} WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}"
                OUTPUT_VARIABLE linked OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE said RESULT_VARIABLE failed)
if(failed)  # Otherwise it only warns of the links by which a system has merged /lib into /usr.
  message(FATAL_ERROR "dpkg-shlibdeps failed: ${said}")
endif()
file(REMOVE_RECURSE "${CPACK_TEMPORARY_DIRECTORY}/DEBIAN")
string(REPLACE "shlibs:Depends=" "" linked "${linked}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${linked}, ${CPACK_SMITH_DEPENDS}")

if(CPACK_GENERATOR STREQUAL DEB)
  # The package compiles its Python as it is installed, for the version that it finds.
  file(GLOB_RECURSE caches LIST_DIRECTORIES true "${prefix}/libexec/*")
  list(FILTER caches INCLUDE REGEX "/__pycache__$")
  file(REMOVE_RECURSE ${caches})

  # Debian policy wants these files in other places or formats.
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  execute_process(COMMAND gzip -9n "${prefix}/share/man/man1/smith.1" COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME "${docs}/LICENSE" "${docs}/copyright")
  file(CREATE_LINK copyright "${docs}/LICENSE" SYMBOLIC)
  configure_file("${packaging}/debian/lintian-overrides" "${prefix}/share/lintian/overrides/${CPACK_PACKAGE_NAME}"
                 COPYONLY NO_SOURCE_PERMISSIONS)
else()
  cmake_host_system_information(RESULT system QUERY DISTRIB_PRETTY_NAME)
  configure_file("${packaging}/DEPENDENCIES.in" "${docs}/DEPENDENCIES" @ONLY NO_SOURCE_PERMISSIONS)
endif()

# The permissions in the package must not depend on the builder's umask.
execute_process(COMMAND chmod -R a+rX,go-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
