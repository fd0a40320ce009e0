smith_module(tasks FOLDERS function question repository USES checks install session PRECOMPILED session)
smith_python(tasks function/lib)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(tasks ${prompts})
