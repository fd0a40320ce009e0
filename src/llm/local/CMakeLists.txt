smith_module(llm_local USES fetch)
smith_embed(llm_local src/llm/local/conda_install.py)
