smith_module(tasks FOLDERS question repository USES checks install session)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(tasks ${prompts})
