"""One call of a tool, as the adapters and the audit judge it. It knows no framework."""
