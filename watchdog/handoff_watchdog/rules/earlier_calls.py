"""The calls that came before one, as `calls` and `last` show them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from handoff_watchdog.trace.events import Call, Event, Outcome, Result
from handoff_watchdog.trace.trace import Trace

CallFields = dict[str, Any]


class Admitted(NamedTuple):
    """A call that the rules have let through, which its trace may not show yet."""

    call: Call
    args: Any
    """As the tool gets them. A trace has them as the agent wrote them."""
    after: int
    """How many calls had finished by then. None of those can be this one."""


class _Finished:
    """A view of a trace: the calls that ran, and those that have no result."""

    def __init__(self) -> None:
        self.records: list[CallFields] = []
        self.last: dict[str, CallFields] = {}
        self.waiting: dict[Call, None] = {}
        self.ids: set[str] = set()
        self.places: dict[Call, int] = {}
        """The record of each admitted call that has been found among them."""

    def read(self, event: Event) -> None:
        if isinstance(event, Call):
            self.waiting[event] = None
        elif isinstance(event, Result):
            call = event.call
            self.waiting.pop(call, None)
            # A run has no messages to count steps by. Each guard on a call tells it the result.
            is_of_a_run = call.step == 0
            is_told = is_of_a_run and call.id and call.id in self.ids
            self.ids.add(call.id)
            if is_told or (event.outcome is Outcome.REJECTED and not event.did_run):
                return
            # A run also notes a call when that is checked, and again when its result is.
            twins = (
                c
                for c in self.waiting
                if c.step == 0 and is_same_call(c, call.name, call.arguments)
            )
            if is_of_a_run and (twin := next(twins, None)):
                del self.waiting[twin]
            self.records.append(record := _record(call, event.content, event.took_effect))
            if event.outcome is Outcome.SUCCEEDED:
                self.last[call.name] = record


class EarlierCalls:
    """What a trace shows before one call, with the admitted calls that it does not show."""

    def __init__(self, trace: Trace, own: Call | None, admitted: Iterable[Admitted] = ()) -> None:
        """`own` is the call being judged, if the trace may hold it already."""
        view = trace.view(_Finished)
        self.trace, self.finished, self.last = trace, view.records, view.last
        waiting = list(view.waiting)
        if own and (place := _place_of(own, waiting)) is not None:
            # Calls that a model asks for together count in the order in which it asked.
            del waiting[place:]
        # A framework that resumes a call offers it again, under the same id.
        known = view.ids | {own.id} if own and own.id else view.ids
        entries = [entry for entry in admitted if not (entry.call.id and entry.call.id in known)]
        self._args = {entry.call: entry.args for entry in entries}
        self.running = [*waiting, *_not_shown(entries, view, waiting.copy())]

    def calls(self, do_running_calls_succeed: bool) -> list[CallFields]:
        """The value of `calls`, with a guess at how the running ones end."""
        return self.finished + [
            _record(c, None, do_running_calls_succeed) | {"args": self._args.get(c, c.arguments)}
            for c in self.running
        ]


def _not_shown(admitted: list[Admitted], view: _Finished, waiting: list[Call]) -> Iterable[Call]:
    shown = {view.places.get(entry.call) for entry in admitted}
    for call, args, after in (entry for entry in admitted if entry.call not in view.places):
        for place, record in enumerate(view.records[after:], after):
            if place not in shown and is_same_call(call, record["tool"], record["args"]):
                shown.add(place)
                view.places[call], record["args"] = place, args
                break
        else:
            if (twin := _place_of(call, waiting)) is not None:
                del waiting[twin]
            else:
                yield call


def _record(call: Call, result: Any, ok: bool) -> CallFields:
    return {"tool": call.name, "args": call.arguments, "result": result, "ok": ok}


def _place_of(call: Call, among: Sequence[Call]) -> int | None:
    by_id = [n for n, other in enumerate(among) if other.id == call.id] if call.id else []
    places = by_id or range(len(among))
    alike = (n for n in places if is_same_call(call, among[n].name, among[n].arguments))
    return next(alike, by_id[-1] if by_id else None)


def is_same_call(call: Call, tool: str, args: Any) -> bool:
    """An edge may have a longer name than the model knows, and a tool may convert its input."""
    if tool != call.name and tool.rpartition(".")[2] != call.name.rpartition(".")[2]:
        return False
    ours = call.arguments
    if ours == args or not (isinstance(ours, dict) and isinstance(args, dict)):
        return bool(ours == args)
    if ours and ours.items() <= args.items():
        return True
    shared = ours.keys() & args.keys()
    return bool(shared or not args) and all(_loosely(ours[n]) == _loosely(args[n]) for n in shared)


def _loosely(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) and len(value) < 16 else value
    except ValueError:
        return value
