"""A sentence as the claim reader sees it. Training goes through the same functions."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.text.layout import Line, blocks
from handoff_watchdog.text.sentences import sentences_of

MAX_TOKENS = 192
_LONGEST_LEAD_IN = 12

_QUOTED = regex(r""""[^"\n]{1,300}"|“[^”\n]{1,300}”|(?<!\w)'[^'\n]{1,300}'(?!\w)""")
# Which file or how many is for code to check, so the model sees only that there is one.
_PIECE = regex(
    r"""(?P<tick>[✅✓✔☑]|\[[xX]\])|(?P<cross>[❌✗✘⚠⏳🚫☐]|\[ \])
    |(?P<number>\d[\d,./:]*(?<=\d)(?![\w-]))
    |(?P<ideograph>[\u4e00-\u9fff])|(?P<kana>[\u3040-\u30ff])
    |(?P<name>"""
    + _QUOTED.pattern
    + r"""|`[^`\n]{31,300}`
        |(?a:[~/.\#]{0,3}+(?=[\w-]{0,60}?(?:[\d_]|[./@]\w|://))\w[\w./@:=?&%\#~+-]*(?<=[\w/])))
    |(?P<word>[^\W\d_\u3040-\u9fff]+)|(?P<mark>[.,:;!?()|'’$€£%→—–。,、?!:-])""",
    re.VERBOSE,
)
_STAND_INS = {"tick": "√", "cross": "×", "number": "7", "name": "§"}
_OPENS_A_LETTER = regex(r"\W*(?:Subject\W*:|(?:Dear|Hi|Hello)\b.{0,40},$)")


class Piece(NamedTuple):
    """A word, a mark or a stand-in, and its place in the sentence."""

    form: str
    start: int
    end: int


class Utterance(NamedTuple):
    """One sentence, item, heading or row in the agent's own voice."""

    sentence: str
    lead_in: str
    """What a list or a table stands under. "Next steps" turns a deed into a plan."""


def utterances_in(reply: str) -> Iterator[Utterance]:
    """All of a reply but its code, its block quotations and a letter that it shows as a draft."""
    lead_in = ""
    for block in blocks(reply):
        if isinstance(block, list):
            header = f"{lead_in} {' '.join(block[0].cells)}"
            yield from (Utterance(row.text, header) for row in block[1:] if row.part != "code")
            continue
        marker = _marker_of(block, reply)
        if block.part == "code" or ">" in marker:
            continue
        if lead_in.endswith(":") and _OPENS_A_LETTER.match(block.text):
            return
        said = [sentence.text for sentence in sentences_of(block)]
        if block.part == "item":
            box = marker[marker.find("[") :] if "[" in marker else ""
            yield from (Utterance(f"{box}{text}", lead_in) for text in said)
        elif said:
            yield from (Utterance(text, "") for text in said)
            lead_in = said[-1].rstrip("*")


def own_words(reply: str) -> str:
    """The utterances of a reply, less what they quote."""
    return _QUOTED.sub(" ", "\n".join(utterance.sentence for utterance in utterances_in(reply)))


def _marker_of(line: Line, reply: str) -> str:
    return reply[max(0, line.start - 12) : line.start].rpartition("\n")[2]


def pieces_of(text: str) -> list[Piece]:
    """The words and marks of a text, without its emphasis and decorations."""
    return [
        Piece(_form(found.lastgroup or "", found[0]), *found.span())
        for found in _PIECE.finditer(text)
    ]


def lead_in_forms(lead_in: str) -> list[str]:
    """What the model reads before the sentence itself."""
    forms = [piece.form for piece in pieces_of(lead_in)][-_LONGEST_LEAD_IN:]
    return [*forms, "»"] if forms else []


@lru_cache(maxsize=4096)
def _form(sort: str, written: str) -> str:
    if sort == "ideograph":
        # The vocabulary has few of these, so each is spelled in letters of its own.
        return f"q{ascii_lowercase[ord(written) % 26]}{ascii_lowercase[ord(written) // 26 % 26]}"
    if sort in _STAND_INS:
        return "0" if written == "0" else _STAND_INS[sort]
    letters = unicodedata.normalize("NFKD", written[:30].lower().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip() or "§"
