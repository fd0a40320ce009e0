find_package(CURL 7.87 REQUIRED)
smith_module(http USES base LIBRARIES CURL::libcurl PRECOMPILED base)
