find_package(OpenSSL REQUIRED)
smith_module(local USES schema http LIBRARIES OpenSSL::Crypto)
smith_embed(local src/local/conda_install.py)
