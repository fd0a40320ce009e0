smith_module(benchmarks FOLDERS datasets mbpp swebench swebench/official USES tasks workspace_images)
smith_python(benchmarks mbpp/lib)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(benchmarks ${prompts})
