"""Learn an edge from its own traffic."""
