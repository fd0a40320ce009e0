smith_module(eval USES run)
