"""Graders: the built-in one, and the ways to bring another."""
