set(uses contract sandbox)
if(EXISTS ${PROJECT_SOURCE_DIR}/src/workspace/CMakeLists.txt)
  list(APPEND uses workspace)
endif()
smith_module(tasks USES ${uses})
smith_python(tasks)

file(GLOB prompts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/prompts/*.txt)
smith_embed(tasks ${prompts})
