"""Find the agent and the step that broke a run."""
