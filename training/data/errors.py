"""Real error messages, from the descriptions that botocore ships (Apache-2.0)."""

import re
from collections.abc import Iterator
from functools import cache

from botocore.session import get_session

from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.tuning.cases import Case
from training.data.material import Split, split_of, spoiled
from training.data.outcomes import Outcomes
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


def error_messages(split: Split) -> list[tuple[str, str]]:
    """The messages of this split's services, each with the name of its error."""
    return [(text, name) for text, (of, name) in _messages().items() if split_of(of) == split]


def error_name(maker: Maker, name: str) -> str:
    """As a service might write it: NotFoundException, not_found or NOT_FOUND."""
    bare = name.removesuffix("Exception").removesuffix("Fault")
    snake = spelled_key(bare).replace(" ", "_")
    return maker.random.choice((name, bare, snake, snake.upper()))


def failures(maker: Maker, split: Split, hosts: list[Case], count: int) -> Iterator[list[Case]]:
    """Errors in place of what some good cases returned, and now and then a good one beside it."""
    messages, choose = error_messages(split), maker.random.choice

    def bad_news() -> str:
        return str(choose((choose(messages)[0], maker.pick("error"), maker.pick("terse_error"))))

    outcomes = Outcomes(
        maker,
        bad_news,
        lambda: maker.pick("success"),
        lambda: error_name(maker, choose(messages)[1]),
    )
    actions = [host for host in hosts if read_purpose(host.purpose or "").acts]
    for _ in range(count):
        yield [spoiled(choose(hosts), "error_in_success", outcomes.failure())]
        host = choose(actions)
        yield [host.model_copy(update={"payload": outcomes.success(host.payload)})]
