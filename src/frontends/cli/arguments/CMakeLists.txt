find_package(CLI11 REQUIRED)

# A module of its own, because CLI11 is slow to compile and these files seldom change.
smith_module(frontends_cli_arguments USES schema LIBRARIES CLI11::CLI11 PRECOMPILED base)
smith_embed(frontends_cli_arguments packaging/manual_page.in)
