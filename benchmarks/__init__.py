"""Measurements. `python -m benchmarks` compares the gate with its alternatives."""
