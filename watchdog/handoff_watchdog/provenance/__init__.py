"""Where the values in a call or a reply came from, and what the tools really did."""
