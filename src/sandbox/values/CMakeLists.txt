smith_module(sandbox_values PRECOMPILED none)
target_include_directories(smith_sandbox_values SYSTEM PUBLIC ${PYTHON_INCLUDE_DIRS})
target_compile_definitions(smith_sandbox_values PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
# These loops run for each value that crosses, so here speed counts for more than size.
target_compile_options(smith_sandbox_values PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(smith_sandbox_values PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
