smith_module(checks USES protocol workspace)
