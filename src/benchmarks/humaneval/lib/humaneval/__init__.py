"""HumanEval's helpers, which run in the sandbox: reading a docstring's examples, and grading a solution."""
