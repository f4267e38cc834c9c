"""Optional adapters. Each module needs its own framework, so this one imports nothing."""
