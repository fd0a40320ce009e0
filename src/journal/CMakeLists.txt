smith_module(journal USES fetch protocol)
