"""Runs the model's code inside the jail. Start-up time matters, so it imports almost nothing but built-in modules."""
