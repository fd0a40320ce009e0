pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
smith_module(http_server USES http LIBRARIES PkgConfig::MICROHTTPD PRECOMPILED base)
