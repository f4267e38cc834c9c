"""Make the weights of `handoff_watchdog.text.failure`."""
