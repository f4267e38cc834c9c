"""Fine-tune a small encoder with a linear head, and write it as a GGUF."""
