smith_module(frontends_runs USES rpc session PRECOMPILED session)
