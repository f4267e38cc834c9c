"""Fit the model that weighs claims against their sources."""
