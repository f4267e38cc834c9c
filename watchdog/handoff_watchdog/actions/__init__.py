"""What must be remembered of actions and reviews, across processes and restarts."""
