smith_module(agent FOLDERS context formats loop state tactics USES protocol)
