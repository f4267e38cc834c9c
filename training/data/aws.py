"""Real API calls: the examples that botocore and the AWS CLI ship (both Apache-2.0)."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from botocore.session import get_session

from handoff_watchdog.tuning.cases import Case
from training.data.material import Split, split_of

_COMMAND = re.compile(r"::\n\s*\n\s+(aws (?:.*\\\n)*.*)\n")
_OUTPUT = re.compile(r"Output::\n\s*\n((?:[ \t]+.*\n|\n)+)")
# The command line and the library name some services differently.
_SAME_SERVICE = {"s3api": "s3", "configservice": "config", "deploy": "codedeploy"}


def examples(split: Split) -> list[Case]:
    """Good cases. A service's examples all fall in one split."""
    return [case for case in _all_examples() if split_of(case.edge.split(".")[0]) == split]


@cache
def _all_examples() -> list[Case]:
    return [*_botocore_examples(), *_cli_examples()]


def _folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"{package} is missing. Install the project's 'data' extra.")
    return Path(spec.origin).parent


@cache
def _purposes(service: str) -> dict[str, str]:
    """The first sentence of each operation's documentation."""
    session = get_session()
    if service not in session.get_available_services():
        return {}
    purposes = {}
    for name, operation in session.get_service_data(service)["operations"].items():
        text = re.sub(r"<(note|important)>.*?</\1>", "", operation.get("documentation", ""))
        purposes[name.lower()] = re.sub("<[^>]+>", "", text).strip().split(". ")[0][:200]
    return purposes


def _case(service: str, operation: str, request: Any, payload: Any) -> Iterator[Case]:
    if purpose := _purposes(service).get(operation.replace("-", "").lower()):
        edge = f"{service}.{operation.replace('-', '').lower()}"
        yield Case(
            edge=edge, purpose=purpose, request=request, payload=payload, ok=True, source="aws"
        )


def _botocore_examples() -> Iterator[Case]:
    for path in sorted(_folder("botocore").glob("data/*/*/examples-1.json")):
        for operation, calls in json.loads(path.read_text("utf-8"))["examples"].items():
            for call in calls:
                if "output" in call:
                    yield from _case(
                        path.parts[-3], operation, call.get("input", {}), call["output"]
                    )


def _cli_examples() -> Iterator[Case]:
    for path in sorted(_folder("awscli").glob("examples/*/*.rst")):
        text = path.read_text("utf-8") + "\n"
        command = _COMMAND.search(text)
        output = command and _OUTPUT.search(text, command.end())
        if not command or not output or _COMMAND.search(text, command.end(), output.start()):
            continue
        try:
            payload = json.loads(output[1])
            words = shlex.split(command[1].replace("\\\n", " "))
        except ValueError:
            continue
        request: dict[str, Any] = {}
        for option in " \0".join(words).split(" \0--")[1:]:
            name, *values = option.split(" \0")
            request[name.replace("-", "_")] = values[0] if len(values) == 1 else values or True
        if "query" not in request:
            service = _SAME_SERVICE.get(path.parent.name, path.parent.name)
            yield from _case(service, path.stem, request, payload)
