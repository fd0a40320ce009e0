# What runs inside a jail to make and apply patches, and the little that the host's side shares with it.
smith_module(workspace_diff FOLDERS checkpoints USES schema)
smith_helper(smith-diff workspace_diff)
