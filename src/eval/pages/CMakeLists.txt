smith_module(eval_pages USES eval)
