"""A run as typed events, whatever format it was recorded in."""
