smith_module(local USES fetch)
smith_embed(local src/local/conda_install.py)
