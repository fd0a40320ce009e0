smith_module(datasets USES fetch)
