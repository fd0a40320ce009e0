smith_module(schema USES base)
target_link_libraries(smith_schema PUBLIC nlohmann_json::nlohmann_json)
smith_embed(schema src/schema/parquet_rows.py)
