"""Guard a coding agent from the hooks of its own program."""
