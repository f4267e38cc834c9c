"""Plain data and helpers that every other package builds on."""
