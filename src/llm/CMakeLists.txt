add_subdirectory(local)
smith_module(llm FOLDERS routing wire USES llm_local protocol)
smith_embed(llm src/llm/wire/providers.json)
