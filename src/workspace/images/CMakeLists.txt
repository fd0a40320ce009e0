smith_module(workspace_images USES fetch)
