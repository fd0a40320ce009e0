smith_module(agent FOLDERS context formats loop tactics USES protocol)
