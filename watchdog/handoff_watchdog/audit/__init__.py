"""Run the gate over recorded runs, and tell what it would have done."""
