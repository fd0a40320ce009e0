smith_module(sandbox_library USES sandbox_python PRECOMPILED base)
