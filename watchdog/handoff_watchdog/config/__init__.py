"""Settings and profiles, which of them wins, and their reloading."""
