"""How a secret is recognised: by its name, by its shape, or as the echo of a known one."""

from handoff_watchdog.payload.secrets.arguments import secrets_among

__all__ = ["secrets_among"]
