"""One reading of a payload: its plain copy, its numbers, ids and dates, and its secrets."""
