smith_module(agent FOLDERS context formats loop state tactics USES protocol)
smith_embed(agent prompts/compact_request.txt prompts/plan_mode.txt prompts/summary_request.txt prompts/switch_to_text.txt)
