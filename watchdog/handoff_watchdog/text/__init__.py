"""One reader for each thing that text can say. A reader's examples are in the TOML beside it."""
