"""How much of a value is read, and what stands in for the parts that are not."""

MAX_DEPTH = 100
MAX_VALUES = 1_000_000
MAX_CHARACTERS = 20_000_000

REDACTED = "[redacted]"
UNREAD = "[unread]"


class LimitError(Exception):
    """A value is too large or too deep to check."""


def limit_values(count: int) -> None:
    if count > MAX_VALUES:
        raise LimitError(f"more than {MAX_VALUES:,} values")


def limit_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise LimitError(f"more than {MAX_CHARACTERS:,} characters of text")
