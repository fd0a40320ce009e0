pkg_check_modules(MD4C REQUIRED IMPORTED_TARGET md4c)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

smith_module(frontends_chat_text USES report_document LIBRARIES PkgConfig::MD4C PkgConfig::UTF8PROC)
