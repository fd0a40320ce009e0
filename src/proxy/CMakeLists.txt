find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL REQUIRED)
smith_module(proxy USES base LIBRARIES CURL::libcurl OpenSSL::SSL PRECOMPILED base)
