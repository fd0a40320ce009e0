smith_module(journal USES contract)
