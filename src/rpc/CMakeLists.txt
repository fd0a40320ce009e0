smith_module(rpc USES schema)
