smith_module(images USES fetch)
