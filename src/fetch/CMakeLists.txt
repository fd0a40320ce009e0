find_package(OpenSSL REQUIRED)
smith_module(fetch USES schema http)
# The library itself is loaded when it is first used.
target_include_directories(smith_fetch SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
