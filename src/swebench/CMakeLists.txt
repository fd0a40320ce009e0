smith_module(swebench USES schema)
