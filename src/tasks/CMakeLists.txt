smith_module(tasks USES checks sandbox swebench)
smith_python(tasks)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(tasks ${prompts})
