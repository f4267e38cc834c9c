"""What users put on code: the decorator, the block, streams and graph nodes."""
