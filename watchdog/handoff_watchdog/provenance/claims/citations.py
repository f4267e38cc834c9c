"""Hold a text's links, quotations and citations to the documents that it was given."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import unquote

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.ids import id_pattern
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.words import fold, squashed, tokens
from handoff_watchdog.provenance.claims.subjects import stems_of
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, Doubt
from handoff_watchdog.text.language import is_foreign
from handoff_watchdog.text.sentences import sentences

LINK = regex(r"https?://[^\s<>\"'`)\]|*\\]{1,500}(?<![.,;:!?])")
_LABEL_KEYS = word_set("id url uri link href title name source file filename path doc ref key")
_NUMBERED = regex(r"(?im)^\W{0,4}(?:(?:source|doc\w*|passage) ?(\d{1,3})\W|\[\^?(\d{1,3})\])")
_MARK = regex(
    r"[\[【]\^?(?P<bracketed>[^\[\]【】\n]{1,120})[\]】](?:\((?P<link>http[^\s)]{1,500})\))?"
    r"|\((?P<bracket>[^()\n]{1,200})\)|(?i:\baccording to|\bsource:|\bper) (?P<named>[^,;\n]{3,80})"
)
_NUMBERS = regex(
    r"(?i)(?:(?:source|doc\w*|passage|ref)s?[ :#]*)?(\d{1,3}(?:(?:, ?| and )\d{1,3})*)(?:†.*)?"
)
_PUBLICATION = regex(
    r"\b([A-Z][\w-]{2,30})(?: et al\.?,? \(?| (?:and|&) [A-Z][\w-]+(?:, | \())(?:19|20)\d\d\b"
    r"|\b(10\.\d{4,9}/[^\s)\]]{3,80}\w)|arXiv:? ?(\d{4}\.\d{4,5})"
)
_QUOTATION = regex(r'"([^"\n]{1,600})"|“([^”\n]{1,600})”|^> ?([^"“\n]{1,600})$', re.MULTILINE)
_ATTRIBUTES = regex(
    r"(?i)\b(?:sa(?:ys?|id)|stat(?:es|ed|ing)|writes|wrote|reads|not(?:es|ed)|according to|quot\w+"
    r"|puts? it|told|warn(?:s|ed)|explain(?:s|ed)|conclude[sd]|described?s?|words|verbatim|per)\b"
    r"|\[[\w-]{1,20}\]|\b(?:clause|section|line|passage)\b"
)
_CODE = regex(r"`[^`]*`|(?<=[a-z_\]])\[\d+\](?=[\w=.(]\S| [=a-z])")
_A_SOURCE = "one of the sources"
_SUGGESTS = regex(
    r"(?i)\b(?:could|can|would|might|draft|suggest\w*|e\.g|example|like|reply|type)\b"
)
_MOST_DOCUMENTS, _MOST_SENTENCES, _FEWEST_QUOTED_WORDS = 200, 300, 4


@dataclass(eq=False)
class Document:
    """One source, with the names that a text may cite it by."""

    text: str
    labels: tuple[str, ...] = ()
    number: int | None = None

    @cached_property
    def stems(self) -> frozenset[str]:
        """What it is about."""
        return _facts(self.text)

    @cached_property
    def wording(self) -> str:
        """Its words in order, as a quotation must have them."""
        return _wording(self.text)


def documents_in(sources: Any, label: str = "") -> list[Document]:
    """The parts of some sources that can be cited apart: items, entries or numbered passages."""
    if isinstance(sources, list):
        parts = enumerate(sources[:_MOST_DOCUMENTS], 1)
        return [Document(as_text(part), _labels(part), number) for number, part in parts]
    if isinstance(sources, dict):
        lists = [value for value in sources.values() if isinstance(value, list) and value]
        if len(lists) == 1 and isinstance(lists[0][0], dict | str):
            rest = {key: value for key, value in sources.items() if value is not lists[0]}
            return [*documents_in(lists[0]), Document(as_text(rest), (label,))]
        if not label and not _labels(sources):
            entries = islice(sources.items(), _MOST_DOCUMENTS)
            return [Document(as_text(v), (str(k), *_labels(v))) for k, v in entries]
    text = as_text(sources)
    marks = list(islice(_NUMBERED.finditer(text), _MOST_DOCUMENTS))
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    passages = [
        Document(text[mark.start() : end], (), int(mark[1] or mark[2]))
        for mark, end in zip(marks, ends, strict=False)
    ]
    if len(passages) < 2:
        return [Document(text, (label, *_labels(sources)))]
    return [Document(text[: marks[0].start()]), *passages]


def _labels(part: Any) -> tuple[str, ...]:
    if not isinstance(part, dict):
        return tuple(LINK.findall(str(part)[:300])[:1])
    inner = part["metadata"] if isinstance(part.get("metadata"), dict) else {}
    fields = ((key_words(str(key))[-1:], value) for key, value in (*part.items(), *inner.items()))
    named = (value for key, value in fields if _LABEL_KEYS.intersection(key))
    return tuple(str(value) for value in named if isinstance(value, str | int))


def bare_link(link: str) -> str:
    """Without what leaves its page the same."""
    return re.sub(r"^https?://(?:www\.)?|[#?].*|/$", "", fold(unquote(link))).rstrip("/")


def _facts(text: str) -> frozenset[str]:
    figures = re.findall(r"(?<![\w.])\d[\d.]*(?<=\d)", text.replace(",", ""))
    return frozenset(stem for stem in stems_of(text) if not stem.isdigit()).union(figures)


def _wording(text: str) -> str:
    return " ".join(word for word in tokens(text) if word not in ("a", "an", "the", "and"))


def false_quotations(text: str, path: Path, documents: Sequence[Document]) -> Iterator[Doubt]:
    """Words that are said to be someone's, and that no document has in that order."""
    prose = re.sub(r"```.*?(?:```|\Z)", " ", text, flags=re.DOTALL)
    for found in islice(_QUOTATION.finditer(prose), 50):
        quoted, opening = (
            found[found.lastindex or 0],
            prose[max(0, found.start() - 120) : found.start()],
        )
        before = re.split(r"[.!?] |\n", opening.rstrip("> \n"))[-1]
        is_attributed = _ATTRIBUTES.search(f"{before} {prose[found.end() : found.end() + 30]}")
        if (
            not is_attributed
            or _SUGGESTS.search(before)
            or len(tokens(quoted)) < _FEWEST_QUOTED_WORDS
        ):
            continue
        # A quotation may leave words out, and may join sentences that stood apart.
        parts = map(_wording, re.split(r"\.\.\.|…|\[[^\]]*\]|[.!?] ", quoted))
        is_held = all(any(part in document.wording for document in documents) for part in parts)
        is_translated = any(is_foreign(d.text) != is_foreign(quoted) for d in documents)
        if not is_held and not is_translated:
            yield _doubt(path, "quotes words that no source holds", "a source's own words", quoted)


def false_citations(text: str, path: Path, documents: Sequence[Document]) -> Iterator[Doubt]:
    """A citation of a source that was not given, or of another than the one with the fact."""
    for found in islice(_PUBLICATION.finditer(text), 50):
        if not any(_wording(found[found.lastindex or 0]) in d.wording for d in documents):
            yield _doubt(path, "cites a work that no source names", _A_SOURCE, found[0])
    # A text may number its sources in a list of its own.
    listed = dict(re.findall(r"(?m)^\W{0,3}\[\^?(\d{1,3})\]:? *(.+)", text))
    first = 0 if "[0]" in text else 1
    for fact in _statements(text):
        resolved = [_resolved(mark, documents, listed, first) for mark in _MARK.finditer(fact)]
        cited = [document for some in resolved for document in some or ()]
        if [] in resolved:
            yield _doubt(path, "cites a source that was not given", _A_SOURCE, fact, CERTAIN)
        elif cited and (holder := _holder_of(fact, cited, documents)):
            name = next(filter(None, holder.labels), f"source {holder.number}")
            yield _doubt(path, "cites another source than the one with the fact", name, fact)


def _statements(text: str) -> Iterator[str]:
    """Each sentence with the marks that follow its stop, in parts where its clauses cite apart."""
    text = re.sub(r"([.!?]) ?((?:\[\^?[\w ,:-]{1,20}\] ?)+)(?!\()", r" \2\1 ", text)
    for sentence in islice(sentences(text), _MOST_SENTENCES):
        prose = _CODE.sub(" ", sentence.text)
        is_an_entry = re.match(r"\[\^?\d+\]", prose)
        if sentence.part != "code" and not is_an_entry:
            yield from re.split(r"(?<=\d\])[,;]? (?=\w+ \w+ \w+ .*\[\d)", prose)


def _resolved(
    mark: re.Match[str], documents: Sequence[Document], listed: dict[str, str], first: int
) -> list[Document] | None:
    """The documents that a mark cites: [] if there is no such source, None if it is no citation."""
    written = mark["link"] or mark[mark.lastgroup or 0]
    numbers = _NUMBERS.fullmatch(written)
    if not numbers or not (mark["bracketed"] or written[0].isalpha()):
        return _by_label(written, bool(mark["bracket"]), documents)
    cited: list[Document] = []
    for number in re.findall(r"\d+", numbers[1]):
        if number in listed:
            found = _named(listed[number], documents)
        else:
            found = [d for d in documents if number in d.labels]
            found = found or [d for d in documents if d.number == int(number) + 1 - first]
        if not found:
            is_numbered = any(d.number for d in documents) and number not in listed
            is_copied = any(f"[{number}]" in d.text for d in documents)
            return [] if is_numbered and not is_copied else None
        cited += found
    return cited


def _by_label(
    written: str, may_be_an_aside: bool, documents: Sequence[Document]
) -> list[Document] | None:
    """As `_resolved`. An unknown label is a citation if it is shaped like the sources' own."""
    label, found = re.sub(r"(?i)^(?:source|see|from)s?:? ", "", written), _named(written, documents)
    labels = [name for document in documents for name in document.labels]
    is_an_aside = may_be_an_aside and label == written and re.search(r" |^[^.]*$", label)
    if is_an_aside and squashed(label) not in map(squashed, labels):
        return None
    is_alike = re.fullmatch(r"[\w./-]*(?:\d|\.\w)[\w./-]*", label) and _shape(label) in map(
        _shape, labels
    )
    return found or ([] if is_alike and not any(label in d.text for d in documents) else None)


def _shape(label: str) -> str:
    return label.rpartition(".")[2] if re.search(r"\.[a-z]{2,4}$", label) else id_pattern(label)


def _named(written: str, documents: Sequence[Document]) -> list[Document]:
    links, words = set(map(bare_link, LINK.findall(written))), f" {' '.join(tokens(written))} "

    def is_cited(label: str) -> bool:
        name = " ".join(tokens(label.rpartition("/")[2]))
        is_a_name = len(name) > 1 and not name.isdigit()
        return bare_link(label) in links if "//" in label else is_a_name and f" {name} " in words

    return [document for document in documents if any(map(is_cited, document.labels))]


def _holder_of(fact: str, cited: list[Document], documents: Sequence[Document]) -> Document | None:
    """Another document that holds clearly more of the fact than all the cited ones together."""
    stated = re.sub(r"\[[^\]]*\](?!\()", " ", LINK.sub(" ", fact))
    facts = _facts(stated) - _facts(" ".join(label for d in cited for label in d.labels))
    spread = Counter(stem for document in documents for stem in facts & document.stems)
    weights = {stem: (2 if stem[0].isdigit() else 1) / count for stem, count in spread.items()}
    ours = sum(w for stem, w in weights.items() if any(stem in d.stems for d in cited))
    for document in (d for d in documents if d not in cited and (d.number or any(d.labels))):
        held = facts & document.stems
        theirs = sum(weights[stem] for stem in held)
        if theirs >= max(ours + 1.5, 2 * ours) and len(held) * 2 >= len(facts):
            return document
    return None


def _doubt(path: Path, message: str, expected: str, seen: str, chance: float = LIKELY) -> Doubt:
    return Doubt("unsupported_claim", path, message, expected, shown(seen), chance, True)
