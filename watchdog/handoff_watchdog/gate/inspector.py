"""The first step: hold an offer to its schema, the checks, the profile and the run, in turn."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from handoff_watchdog.checks.silenced import examine_except
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.silencing import silenced_everywhere
from handoff_watchdog.gate.findings import failure
from handoff_watchdog.gate.inspection import Inspection, Terms
from handoff_watchdog.gate.observation import (
    as_a_result,
    as_observed,
    is_only_quoted,
    readable_failure,
)
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.payload.plain import UNREAD, LimitError
from handoff_watchdog.payload.unread import is_unread
from handoff_watchdog.payload.view import View, decoded
from handoff_watchdog.provenance.loops import Progress
from handoff_watchdog.text.failure import did_fail
from handoff_watchdog.trace.chat_messages import ChatMessages
from handoff_watchdog.trace.events import Call, Outcome, Result
from handoff_watchdog.trace.scribe import UnknownShapeError

_LOST_RUN = (
    "it has no conversation and is in no run, while a run is open elsewhere in this process. Hand "
    "work to a thread or a queue as run.bind(job), or give it a run of its own or conversation="
)


def inspect(offer: Offer, terms: Terms) -> Inspection:
    """Gather the evidence. It raises only for a conversation of unknown shape, in enforce mode."""
    found = Inspection(offer, terms, offer.payload, problem=offer.request.problem)
    if offer.repeats or offer.is_replay:
        found.proofs = [offer.repeats] if offer.repeats else []
        found.rejected_by = "once" if offer.repeats else None
        found.waiver = "it is a replay, which gets the first result"
        return found
    if offer.is_only_ruled:
        found.problem, found.waiver = "", "no rule is broken"
        return found
    _check_payload(found)
    _check_limits(found)
    if terms.has_lost_its_run and found.handoff and found.lacks_a_conversation:
        found.problem = found.problem or _LOST_RUN
    return found


def _check_payload(found: Inspection) -> None:
    offer, terms = found.offer, found.terms
    needs_evidence = terms.builtin_checks or terms.has_grader
    reads_data = needs_evidence or offer.edge.declarations or terms.profile or terms.run
    try:
        if reads_data:
            # The copy comes first, since it enforces the limits.
            _ = found.plain
        if reads_data and found.kind in ("call", "reply"):
            found.find_conversation()
        if offer.has_failed:
            found.handoff = _as_a_failure(found, _handoff(found))
            _check_progress(found)
            return
        _check_schema(found)
        if found.proofs or found.problem:
            found.rejected_by = "schema" if found.proofs else None
            return
        if reads_data:
            _check_data(found, needs_evidence)
            _check_progress(found)
        _check_custom(found)
    except UnknownShapeError as error:
        if terms.policy.mode == "enforce":
            raise
        found.problem = str(error)
    except LimitError as error:
        found.problem = f"the payload is past a limit: {error}"
    except Exception as error:
        found.problem = failure("a check", error)


def _check_limits(found: Inspection) -> None:
    """A limit that the user wrote holds even where nothing else could be checked."""
    try:
        broken = list(found.offer.limits())
    except Exception as error:
        found.problem = found.problem or failure("a limit on the arguments", error)
        return
    others, stage = found.proofs, found.rejected_by
    found.proofs, found.rejected_by = [], None
    for item in broken:
        found.add_proofs("schema" if item.code == "schema" else "own checks", [item])
    found.proofs, found.rejected_by = found.proofs + others, found.rejected_by or stage


def _check_schema(found: Inspection) -> None:
    offer, part = found.offer, found.part
    if type(part) is not dict and isinstance(part, Iterator):
        found.problem = "the payload is an iterator; make it a list, or guard it with stream="
    elif offer.schema and offer.is_handed_on_as_is:
        found.value, found.proofs = part, offer.schema.recheck(offer.payload)
    elif offer.schema:
        found.value, found.proofs = offer.schema.parse(part)
    else:
        found.value = part
    if offer.is_an_update:
        found.proofs = [p for p in found.proofs if len(p.path) != 1 or p.seen != "nothing"]


def _handoff(found: Inspection) -> Handoff:
    offer, terms, schema = found.offer, found.terms, found.offer.schema
    conversation, kind = found.conversation, found.kind
    is_observation = kind == "observation"
    is_set = kind in (terms.policy.kind, "call", "reply") and not is_observation
    handoff = Handoff(
        edge=offer.edge.name,
        purpose=offer.stated_purpose,
        request=offer.request.data,
        payload=found.plain,
        sources=offer.request.sources,
        task=terms.run.task if terms.run else "",
        expect=terms.policy.expect,
        descriptions=schema.descriptions if schema else {},
        kind=offer.kind if is_observation else kind,
        is_kind_stated=offer.is_verbatim or is_set,
        is_look_up=offer.is_look_up,
        conversation=ChatMessages(conversation.trace) if conversation else None,
        is_conversation_whole=bool(conversation and conversation.is_whole)
        or kind not in ("call", "reply"),
        parameters=found.parameters,
        wants_embedding=bool(terms.profile and terms.profile.adapter),
    )
    return as_a_result(handoff) if is_observation else handoff


def _as_a_failure(found: Inspection, handoff: Handoff) -> Handoff:
    found.has_failed, found.waiver = True, "the model can read that the tool failed"
    warning = readable_failure(handoff.payload)
    is_silenced = any(silence.covers(warning) for silence in found.silences)
    return replace(handoff, evidence=() if is_silenced else (warning,))


def _check_data(found: Inspection, needs_evidence: bool) -> None:
    offer, terms, schema = found.offer, found.terms, found.offer.schema
    handoff, kind = _handoff(found), found.kind
    failures = [] if kind == "call" else list(found.copier.failures(found.plain))
    if offer.waiver:
        found.waiver = offer.waiver
    elif kind == "observation" and (failures or did_fail(found.plain)):
        handoff = _as_a_failure(found, handoff)
    elif kind == "observation" and is_unread(found.plain):
        found.waiver = "only the model can read it"
    elif kind == "observation" and is_only_quoted(handoff):
        handoff = as_observed(handoff)
    elif found.part is None and schema and schema.allows_none:
        found.waiver = "the schema allows None"
    elif needs_evidence and kind != "call" and found.copier.has_skipped and is_unread(found.plain):
        found.problem = (
            f"nothing of the payload can be read (a {type(found.part).__name__}); "
            "hand on its data, or pick that out with payload="
        )
        return
    elif needs_evidence:
        handoff = examine_except(handoff, found.silences)
        handoff = replace(handoff, evidence=_with_failures(handoff.evidence, failures))
        handoff = as_observed(handoff) if kind == "observation" else handoff
    else:
        silenced = silenced_everywhere(found.silences)
        handoff = replace(handoff, payload=View(handoff.payload).root, tolerated=silenced)
    for check in offer.edge.declarations:
        found.add_proofs("own checks", check.evidence(handoff))
    found.add_proofs("checks", handoff.evidence if terms.builtin_checks else ())
    if terms.profile and not found.has_failed:
        broken, is_familiar = terms.profile.judge(handoff)
        found.add_proofs("profile", broken)
        if is_familiar and terms.policy.trust_profile and not terms.policy.expect:
            found.waiver = "it fits the edge's profile"
    if terms.run and not offer.waiver:
        found.add_proofs("run", terms.run.review(handoff, offer.edge.agent))
    found.handoff = handoff


def _check_progress(found: Inspection) -> None:
    """Look for a loop. A look-up's call is seldom judged, so its loop is found in its results."""
    offer, run, name = found.offer, found.terms.run, found.offer.edge.name
    if not found.terms.builtin_checks or (run and run.rules_on_repeats_of(name)):
        return
    if found.kind == "observation" and not found.problem:
        found.find_conversation()
        found.problem = ""
    if not found.conversation:
        return
    progress = found.conversation.trace.view(Progress)
    if found.kind == "call":
        loop = progress.loop_in_call(name, decoded(found.plain))
    elif found.kind == "reply":
        loop = progress.loop_in_reply(found.plain)
    else:
        flag = Outcome.FAILED if found.has_failed else None
        call = Call(name, offer.request.data or {})
        loop = progress.loop_in_result(Result(call, decoded(found.plain), flag=flag))
    found.add_proofs("run", [loop] if loop else [])


def _with_failures(evidence: Iterable[Evidence], failures: list[Evidence]) -> tuple[Evidence, ...]:
    """An exception or a failed response is reported once, and not again for the words in it."""
    places = {failure.path for failure in failures}

    def is_told(item: Evidence) -> bool:
        is_within = any(item.path[:depth] in places for depth in range(len(item.path) + 1))
        return item.seen == f'"{UNREAD}"' or (item.code == "error_in_success" and is_within)

    return (*failures, *(item for item in evidence if not is_told(item)))


def _check_custom(found: Inspection) -> None:
    request = found.offer.request
    for check in found.offer.edge.custom:
        try:
            evidence = check.evidence(found.value, request.arguments, request.data)
            found.add_proofs("own checks", evidence)
        except Exception as error:
            found.problem = failure(f"the check {check.code}", error)
