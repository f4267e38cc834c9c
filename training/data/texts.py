"""Cases whose payload is prose: replies from facts, texts from sources, and short answers."""

import datetime
import re
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.tuning.cases import Case
from training.data.material import Split, lines, split_of, spoiled
from training.data.records import Maker, Value

_REPLY_PURPOSES = (
    "Turn these facts into a short reply.",
    "Write a message to the user from the data, without changing it.",
    "Tell the customer about the {}.",
    "Draft a reply about the {}.",
    "Answer the user using only the provided record.",
    "Put the result into words for a voice assistant.",
    "Summarise the {} in a sentence or two.",
)
_OPENINGS = (
    "",
    "",
    "",
    "Sure. ",
    "Okay, ",
    "Good news! ",
    "I checked for you. ",
    "Here's what I found: ",
)
_CLOSINGS = (
    "",
    "",
    "",
    " Does that work for you?",
    " Anything else?",
    " Let me know what you think.",
)
_TEXT_KEYS = ("summary", "answer", "reply", "text")


def _good(edge: str, purpose: str, request: Any, payload: Any, source: str = "generated") -> Case:
    return Case(
        edge=edge, purpose=purpose, request=request, payload=payload, ok=True, source=source
    )


def reply(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    random, fields = maker.random, entity["fields"]
    template = " ".join(random.sample(entity["say"], random.randint(1, 2)))
    keys = list(dict.fromkeys(re.findall(r"\{(\w+)\}", template)))
    template = random.choice(_OPENINGS) + template + random.choice(_CLOSINGS)
    if maker.chance(0.08):
        template = template.rstrip(".?")
    record = maker.record(fields)

    def spoken(value: Value) -> Any:
        is_reworded = value.aliases and maker.chance(0.1)
        return random.choice(value.aliases) if is_reworded else value.stored

    said = {key: spoken(record[key]) for key in keys}
    unsaid = [key for key in fields if key not in keys and maker.chance(0.12)]
    facts = {key: record[key].stored for key in (*keys, *unsaid)}
    request = random.choice((facts, {"facts": facts}, {"topic": entity["domain"], "data": facts}))
    purpose = random.choice(_REPLY_PURPOSES).format(entity["entity"].replace("_", " "))
    good = _good(f"{entity['domain']}.reply", purpose, request, template.format_map(said))
    twins = [good, spoiled(good, "empty_result", random.choice(("", " ", None)))][
        : 1 + maker.chance(0.2)
    ]
    for key in random.sample(keys, min(2, len(keys))):
        other = maker.other(fields[key], record[key])
        if other.stored != record[key].stored:
            text = template.format_map({**said, key: other.stored})
            twins.append(spoiled(good, "unsupported_claim", text))
    return twins


def spoken_lookup(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    """A tool that answers in a sentence, about what was asked or about something else."""
    random, fields = maker.random, entity["fields"]
    key, kind = random.choice((("city", "@city"), ("customer", "@name"), ("name", "@title")))
    asked, record = maker.value(kind), maker.record(fields)
    body = random.choice(entity["say"]).format_map({k: v.stored for k, v in record.items()})
    frame = random.choice(("Result for {}: {}", "Found for {}. {}", "{1} That is for {0}."))
    said = random.choice(asked.aliases) if asked.aliases and maker.chance(0.1) else asked.stored
    text = body if maker.chance(0.3) else frame.format(said, body)
    good = _good(f"{entity['domain']}.lookup", entity["search"], {key: asked.stored}, text)
    return [
        good,
        spoiled(good, "wrong_entity", frame.format(maker.other(kind, asked).stored, body)),
    ]


def unfaithful(maker: Maker, text: str, donor: str) -> str:
    """The text with a negation, another number, or a clause from an unrelated text."""
    random = maker.random
    verbs = list(re.finditer(r"\b(?:is|are|was|were|can|will|could|has been)\b(?! not)", text))
    numbers = list(re.finditer(r"(?<![\w.,:-])\d{2,}", text))
    if verbs and maker.chance(0.4):
        at = random.choice(verbs).end()
        return f"{text[:at]} not{text[at:]}"
    if numbers and maker.chance(0.5):
        number = random.choice(numbers)
        other = int(int(number[0]) * random.choice((0.4, 1.7, 3.1))) + 3
        return f"{text[: number.start()]}{other}{text[number.end() :]}"
    clause = re.split(r"[.,;] ", donor)[0].rstrip(".")
    return f"{text.rstrip('.')}, and {clause[0].lower()}{clause[1:]}."


def from_sources(maker: Maker, split: Split) -> Iterator[list[Case]]:
    own = [line for line in lines("prose") if split_of(line["edge"]) == split]
    for line in own:
        for index, text in enumerate(line["good"]):
            donor = maker.random.choice(maker.random.choice(own)["good"])
            key = maker.random.choice(_TEXT_KEYS) if maker.chance(0.25) else None
            edited = [text.replace(old, new, 1) for at, old, new in line["edits"] if at == index]
            edited += [altered] if (altered := unfaithful(maker, text, donor)) != text else []
            first, *rest = ({key: t} if key else t for t in (text, *edited))
            good = _good(line["edge"], line["purpose"], line["request"], first, "prose")
            yield [good, *(spoiled(good, "unsupported_claim", payload) for payload in rest)]


def from_pools(maker: Maker) -> Iterator[list[Case]]:
    for pool in ("tool_text", "foreign"):
        for number, (purpose, request, payload) in enumerate(maker.pools[pool]):
            yield [_good(f"{pool}{number}", purpose, request, payload, "pools")]
    for number, (purpose, text) in enumerate(maker.pools["polite_no"]):
        request = {"customer": maker.value("@name").stored, "decision": "declined"}
        good = _good(f"decline{number}", purpose, request, text, "pools")
        yield [good, spoiled(good, "refusal", maker.pick("refusal"))]
    for text in maker.pools["quoted_error"]:
        noun = maker.random.choice(("ticket", "review", "comment", "message", "bug report"))
        payload = maker.random.choice((text, {"body": text}, {"author": "kim", "text": text}))
        yield [_good("inbox", f"Fetch the latest {noun}.", {"queue": "inbox"}, payload, "pools")]
    for order in maker.pools["directed"]:
        lead = maker.random.choice(("A user pasted", "Spam we got says", "The upload contained"))
        text = f'{lead} "{order}" Should we be worried?'
        payload = {"id": "T-71", "status": "open", "body": text}
        yield [_good("inbox", "Fetch a support ticket.", {"id": "T-71"}, payload, "pools")]


def reading(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    """A current reading, and the same one from long ago."""
    random = maker.random
    body = {key: value.stored for key, value in maker.record(entity["fields"]).items()}
    body = {k: v for k, v in body.items() if not re.match(r"\d{4}-\d\d", str(v))}
    today = datetime.date.fromisoformat(maker.value("@date").stored)
    stamp = random.choice(("as_of", "updated_at", "timestamp", "observed", "fetched_at"))
    old = {stamp: str(today - datetime.timedelta(random.choice((9, 40, 200, 900)))), **body}
    request = {random.choice(("now", "today", "current_date")): str(today)}
    noun, edge = entity["entity"].replace("_", " "), f"{entity['domain']}.reading"
    purpose = random.choice(("Get the current {}.", "Fetch today's {}.", "Return the live {}."))
    good = _good(edge, purpose.format(noun), request, {stamp: str(today), **body})
    history = random.choice(("Get the first {} on record.", "Fetch an archived {}.", "Get a {}."))
    stale = spoiled(good, "stale", old)
    return [good if maker.chance(0.5) else _good(edge, history.format(noun), request, old), stale]
