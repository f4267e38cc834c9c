"""Real error messages, from the descriptions that botocore ships (Apache-2.0)."""

import re
from functools import cache

from botocore.session import get_session

from handoff_watchdog.tuning.cases import Case
from training.data.envelopes import Style
from training.data.material import Split, split_of, spoiled
from training.data.records import Maker

_ABOUT_THE_ERROR = re.compile(
    r"(?:this|the|an?) (?:exception|error) (?:is |that is )?(?:thrown|raised|returned|occurs) "
    r"(?:when|if) |(?:indicates|thrown|raised|returned|occurs) (?:that|when|if) ",
    re.IGNORECASE,
)


@cache
def _messages() -> dict[str, tuple[str, str]]:
    """Each distinct message, with the first service that has it and the error's name."""
    session = get_session()
    found: dict[str, tuple[str, str]] = {}
    for service in session.get_available_services():
        for name, shape in session.get_service_data(service)["shapes"].items():
            if shape.get("exception"):
                text = re.sub("<[^>]+>", "", shape.get("documentation", "")).strip()
                text = _ABOUT_THE_ERROR.sub("", text).split(". ")[0]
                if 15 < len(text) < 140 and "exception" not in text.lower():
                    found.setdefault(text[0].upper() + text[1:], (service, name))
    return found


def failures(maker: Maker, split: Split, hosts: list[Case], count: int) -> list[list[Case]]:
    """Errors in place of what some good cases returned."""
    messages = [item for item in _messages().items() if split_of(item[1][0]) == split]
    found = []
    for text, (_, name) in maker.random.sample(messages, min(count, len(messages))):
        payload = Style(maker).failure(text)
        if maker.chance(0.15):
            code = name.removesuffix("Exception")
            payload = {maker.random.choice(("code", "type", "name")): code, "message": text}
        found.append([spoiled(maker.random.choice(hosts), "error_in_success", payload)])
    return found
