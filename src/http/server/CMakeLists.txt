pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd)
smith_module(http_server USES http)
# The library itself is loaded when it is first used.
target_include_directories(smith_http_server SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
