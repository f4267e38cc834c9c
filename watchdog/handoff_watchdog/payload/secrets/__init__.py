"""How a secret is recognised: near its name, by its shape or place, or as a known one's echo."""
