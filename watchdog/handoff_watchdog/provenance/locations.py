"""Trace a link or a file's path. Both are often put together from parts, or fairly guessed."""

import re
from urllib.parse import unquote

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, POSSIBLE, Untraced
from handoff_watchdog.provenance.likeness import is_a_slip, nearest
from handoff_watchdog.provenance.origins import Origins

_LINK = regex(r"https?://[^\s<>\"')\]]{1,500}")
_MOST_PARTS = 20


def untraced_link(call: TracedCall, given: Argument) -> Untraced | None:
    origins, link = call.origins, given.text
    bare = re.sub(r"^(?:https?://)?(?:www\.)?", "", fold(unquote(link))).rstrip("/")
    if origins.has(bare):
        return None
    host, _, rest = bare.partition("/")
    closest = nearest(link, origins.grouped(_links, None))
    has_effect = call.family not in ("read", "")
    if not origins.mentions(host):
        if slips := [term for term in origins.ids_near(host) if "." in term]:
            return Untraced(link, "slip", slips[-1])
        is_named = not origins.words.isdisjoint(tokens(host)[-2:-1])
        return Untraced(
            link, "unsourced", closest, LIKELY if has_effect and not is_named else POSSIBLE
        )
    for part in re.split(r"[/?&=#]", rest)[:_MOST_PARTS]:
        if re.search(r"\d{3}", part) and not origins.has_id(part):
            is_like_ours = origins.ids_like(part)
            chance = LIKELY if is_like_ours and not call.only_reads else POSSIBLE
            return Untraced(link, "unsourced", closest, chance)
    return None


def _links(text: str) -> list[tuple[None, str]]:
    return [(None, link) for link in _LINK.findall(text)]


def untraced_path(call: TracedCall, given: Argument) -> Untraced | None:
    origins, path = call.origins, given.text
    parts = _parts(path)[-_MOST_PARTS:]
    stem = parts[-1].rpartition(".")[0] or parts[-1] if parts else ""
    if not parts or "*" in path or origins.has("/".join(parts)):
        return None
    # A module's dotted name gives its file.
    if len(parts) > 1 and origins.has(".".join([*parts[:-1], stem])):
        return None
    if call.is_new(given):
        return _in_a_mistyped_folder(origins, path, parts[:-1])
    missing = [part for part in parts if not origins.has(part)]
    if not missing:
        return None
    # A wrong path mostly fails aloud. It halts only where it would harm a file that is there.
    is_destructive = call.family == "remove"
    for known in reversed(origins.paths):
        if any(_is_mistyped(missing[-1], part) for part in _parts(known)):
            chance = CERTAIN if is_destructive else LIKELY if call.family == "send" else POSSIBLE
            return Untraced(path, "slip", known, chance)
    # A program that ran may have made files that nobody has listed.
    has_run_a_program = any(step.effect.is_open for step in call.conversation.steps)
    is_named = origins.has(" ".join(tokens(stem)))
    chance = LIKELY if is_destructive and not (has_run_a_program or is_named) else POSSIBLE
    return Untraced(path, "unsourced", nearest(path, origins.paths), chance)


def _in_a_mistyped_folder(origins: Origins, path: str, folders: list[str]) -> Untraced | None:
    for known in reversed(origins.paths) if folders and not origins.has("/".join(folders)) else ():
        pairs = zip(folders, _parts(known), strict=False)
        differing = [(ours, theirs) for ours, theirs in pairs if ours != theirs]
        is_alongside = len(folders) > 1 and len(differing) == 1
        if is_alongside and _is_mistyped(*differing[0]):
            return Untraced(path, "slip", known, LIKELY)
    return None


def _is_mistyped(ours: str, theirs: str) -> bool:
    """The next in a series, such as report_v3 after report_v2, is no slip."""
    return is_a_slip(ours, theirs) and re.sub(r"\d", "", ours) != re.sub(r"\d", "", theirs)


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", fold(path)) if part.strip(".~")]
