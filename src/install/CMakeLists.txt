smith_module(install USES checks proxy)
smith_embed(install src/install/python_start_up.sh)
