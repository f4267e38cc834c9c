"""Find the secrets in one text: decode it, and then apply each kind of rule."""

from handoff_watchdog.payload.secrets.decoding import Decoded, Span
from handoff_watchdog.payload.secrets.nearby import named_secrets
from handoff_watchdog.payload.secrets.places import placed_secrets
from handoff_watchdog.payload.secrets.shapes import shaped_secrets
from handoff_watchdog.payload.secrets.ties import NO_VALUE


def secrets_in(text: str, also: frozenset[str] = frozenset()) -> list[Span]:
    """`also` are further secret names, in lower case."""
    if len(text) < 7 or (len(text) < 19 and text.isascii() and text.isidentifier()):
        return []
    decoded = Decoded(text)
    seen = decoded.text
    found = [*shaped_secrets(seen), *placed_secrets(seen), *named_secrets(seen, also)]
    spans = [decoded.origin(span) for span in found if not NO_VALUE.fullmatch(seen, *span)]
    # Decoding a password in an address may turn part of it into the address's own signs.
    return [*spans, *placed_secrets(text)] if "%" in text and "@" in text else spans
