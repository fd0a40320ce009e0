smith_module(checks USES contract workspace)
