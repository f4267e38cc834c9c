"""Judge a payload against its sources, claim by claim."""
