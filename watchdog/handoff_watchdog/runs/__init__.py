"""Tie handoffs into runs, and find the step that broke one."""
