smith_module(cache USES benchmarks)
