find_package(OpenSSL REQUIRED)
smith_module(fetch USES schema http LIBRARIES OpenSSL::Crypto)
