smith_module(llm USES contract http)
smith_embed(llm src/llm/providers.json)
