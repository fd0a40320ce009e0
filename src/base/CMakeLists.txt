# The static library, because the helpers are static programs.
find_library(ZLIB_STATIC libz.a REQUIRED)
smith_module(base LIBRARIES ${ZLIB_STATIC} PRECOMPILED base)
target_link_libraries(smith_base PUBLIC smith_fmt tl::expected Threads::Threads)
target_compile_definitions(smith_base PUBLIC SMITH_VERSION="${PROJECT_VERSION}")
