"""The record of decisions: its format, its files, and the labels put on it."""
