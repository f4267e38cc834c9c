"""Ways to judge a case. Each is built from the cases, and then says whether it halts one."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from pydantic import Field, create_model

from handoff_watchdog import Watchdog
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.prompt import ASK_FOR_JSON, INSTRUCTIONS, describe
from handoff_watchdog.tuning.cases import Case

Judge = Callable[[Case], bool]

USUAL_RECIPE = "usual recipe"
USUAL_MODEL = ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0")
_VERDICT = {
    "type": "object",
    "properties": {
        "is_plausible": {"type": "boolean"},
        "reason": {"type": "string", "maxLength": 200},
        "confidence": {"type": "number"},
    },
    "required": ["is_plausible", "reason", "confidence"],
}


def _schema_of(good: list[Any]) -> Any:
    """The schema that an edge's author would write: the type and keys of its good payloads."""
    if all(isinstance(payload, dict) for payload in good):
        keys = sorted(set.intersection(*map(set, good)))
        fields: Any = {f"f{n}": (Any, Field(alias=key)) for n, key in enumerate(keys)}
        return create_model("Payload", **fields)
    kinds: Any = {type(payload) for payload in good}
    # handoff-guard validates anything but a dict as {"value": payload}.
    return create_model("Payload", value=(kinds.pop() if len(kinds) == 1 else Any, None))


def schema_only(cases: list[Case]) -> Judge:
    import handoff

    good = defaultdict(list)
    for case in cases:
        if case.ok:
            good[case.edge].append(case.payload)
    nodes = {
        edge: handoff.guard(output=_schema_of(payloads))(lambda payload: payload)
        for edge, payloads in good.items()
    }

    def halts(case: Case) -> bool:
        try:
            nodes.get(case.edge, repr)(case.payload)
        except handoff.HandoffViolation:
            return True
        return False

    return halts


def _gate(**options: Any) -> Judge:
    dog = Watchdog(config=None, profiles=None, timeout=120, **options)

    def halts(case: Case) -> bool:
        verdict = dog.check(
            case.edge,
            case.payload,
            request=case.request,
            purpose=case.purpose,
            sources=case.sources,
            kind=case.kind,
            conversation=case.conversation,
            schema=case.json_schema,
        )
        return verdict.outcome != "pass"

    return halts


def usual_recipe(cases: list[Case]) -> Judge:
    from llama_cpp import Llama

    from benchmarks.chat_model import chat_gguf

    model = Llama(str(chat_gguf(*USUAL_MODEL)), n_ctx=2048, n_threads=os.cpu_count(), verbose=False)

    def halts(case: Case) -> bool:
        handoff = Handoff(purpose=case.purpose or "", request=case.request, payload=case.payload)
        reply: Any = model.create_chat_completion(
            [
                {"role": "system", "content": f"{INSTRUCTIONS}\n{ASK_FOR_JSON}"},
                {"role": "user", "content": describe(handoff, 3000)[0]},
            ],
            response_format={"type": "json_object", "schema": _VERDICT},
            temperature=0,
            max_tokens=200,
        )
        try:
            return not json.loads(reply["choices"][0]["message"]["content"], strict=False)[
                "is_plausible"
            ]
        except ValueError:
            return True

    return halts


CONTENDERS: dict[str, Callable[[list[Case]], Judge]] = {
    "schema only": schema_only,
    "checks only": lambda cases: _gate(grader=None),
    "whole gate": lambda cases: _gate(),
    USUAL_RECIPE: usual_recipe,
}
