pkg_check_modules(MD4C REQUIRED IMPORTED_TARGET md4c)
# Its shared library has another name in Debian 12 than in Debian 13 and Ubuntu 24.04, and one package should serve all.
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

smith_module(frontends_chat_text USES report_document LIBRARIES PkgConfig::MD4C ${UTF8PROC_LIBRARY} PRECOMPILED base)
