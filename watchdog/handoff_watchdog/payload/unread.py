"""Plain copies of which some part, or every part, could not be read."""

from typing import Any

from handoff_watchdog.payload.limits import UNREAD


def is_unread(plain: Any) -> bool:
    """Whether nothing at all could be read."""
    return bool(without_unread(plain) == UNREAD)


def without_unread(plain: Any) -> Any:
    """What holds only unread values goes with them, so that it does not look empty."""
    if isinstance(plain, dict) and plain:
        pairs = ((key, without_unread(item)) for key, item in plain.items())
        return {key: item for key, item in pairs if item != UNREAD} or UNREAD
    if isinstance(plain, list) and plain:
        return [item for item in map(without_unread, plain) if item != UNREAD] or UNREAD
    return plain
