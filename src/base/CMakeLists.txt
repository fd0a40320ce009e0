# The static library, because the helpers are static programs.
find_library(ZLIB_STATIC libz.a REQUIRED)
smith_module(base LIBRARIES ${ZLIB_STATIC})
target_link_libraries(smith_base PUBLIC fmt::fmt-header-only tl::expected Threads::Threads)
target_compile_definitions(smith_base PUBLIC SMITH_VERSION="${PROJECT_VERSION}")
