smith_module(cache USES benchmarks PRECOMPILED session)
