# Each folder that has a benchmark.h is a benchmark. Its sources are built, and registry.cpp includes that header.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */benchmark.h)
list(TRANSFORM headers REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(TRANSFORM headers REPLACE ".+" "#include \"benchmarks/\\0\"")
list(JOIN headers "\n" includes)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/benchmarks/headers.h CONTENT "${includes}\n")

smith_module(benchmarks USES eval tasks workspace_images FOLDERS datasets ${folders} swebench/official
             PRECOMPILED session)
smith_python(benchmarks humaneval/lib)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(benchmarks ${prompts})
