smith_module(schema USES base)
target_link_libraries(smith_schema PUBLIC nlohmann_json::nlohmann_json)
smith_embed(schema src/schema/parquet_install.py src/schema/parquet_rows.py)

# toml++ is used as headers. It is slow to compile, and this file seldom changes.
pkg_check_modules(TOML REQUIRED tomlplusplus)
target_include_directories(smith_schema SYSTEM PRIVATE ${TOML_INCLUDE_DIRS})
set_source_files_properties(toml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
