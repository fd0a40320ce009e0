smith_module(sandbox_jail USES schema)
add_subdirectory(box)
configure_file(${PROJECT_SOURCE_DIR}/packaging/Containerfile ${SMITH_HELPER_DIR}/Containerfile COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/packaging/allow-namespaces ${SMITH_HELPER_DIR}/allow-namespaces COPYONLY)
