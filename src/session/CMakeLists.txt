smith_module(session FOLDERS approvals attempts tree turns undo USES agent llm mcp_toolbox proxy report sandbox_python workspace
             PRECOMPILED session)

smith_embed(session prompts/how_to_act.txt prompts/how_to_act_in_conversation.txt prompts/how_to_call.txt
            prompts/tie_break.txt)
