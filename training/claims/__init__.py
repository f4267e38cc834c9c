"""Train the reader of claims in replies."""
