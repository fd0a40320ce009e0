smith_module(agent USES contract)
