"""The calls that came before one, as `calls` and `last` show them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from handoff_watchdog.trace.events import Call, Event, Outcome, Result
from handoff_watchdog.trace.trace import Trace

Record = dict[str, Any]


class Admitted(NamedTuple):
    """A call that the rules have let through, which its trace may not show yet."""

    call: Call
    after: int
    """How many calls had finished by then. None of those can be this one."""


class _Finished:
    """A view of a trace: the calls that ran, and those that have no result."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.last: dict[str, Record] = {}
        self.waiting: dict[Call, None] = {}

    def read(self, event: Event) -> None:
        if isinstance(event, Call):
            self.waiting[event] = None
        elif isinstance(event, Result):
            call = event.call
            self.waiting.pop(call, None)
            if event.outcome is Outcome.REJECTED and not event.did_run:
                return
            # A run has no messages to count steps by. It notes a call when that is checked, and
            # again when its result is.
            twins = (
                c for c in self.waiting if c.step == 0 and _is_same(c, call.tool, call.arguments)
            )
            if call.step == 0 and (twin := next(twins, None)):
                del self.waiting[twin]
            self.records.append(record := _record(call, event.content, event.took_effect))
            if event.outcome is Outcome.SUCCEEDED:
                self.last[call.tool] = record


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
        self.running = [*waiting, *self._not_shown(admitted, waiting.copy(), own)]

    def calls(self, do_running_calls_succeed: bool) -> list[Record]:
        """The value of `calls`, with a guess at how the running ones end."""
        return self.finished + [_record(c, None, do_running_calls_succeed) for c in self.running]

    def _not_shown(
        self, admitted: Iterable[Admitted], waiting: list[Call], own: Call | None
    ) -> Iterable[Call]:
        finished, shown = self.finished, set[int]()
        for call, after in admitted:
            for place in range(after, len(finished)):
                record = finished[place]
                if place not in shown and _is_same(call, record["tool"], record["args"]):
                    shown.add(place)
                    break
            else:
                if (twin := _place_of(call, waiting)) is not None:
                    del waiting[twin]
                elif not (own and own.id and own.id == call.id):
                    yield call


def _record(call: Call, result: Any, ok: bool) -> Record:
    return {"tool": call.tool, "args": call.arguments, "result": result, "ok": ok}


def _place_of(call: Call, among: Sequence[Call]) -> int | None:
    alike = [n for n, other in enumerate(among) if _is_same(call, other.tool, other.arguments)]
    by_id = [n for n, other in enumerate(among) if call.id and other.id == call.id]
    return next(iter([n for n in by_id if n in alike] or by_id or alike), None)


def _is_same(call: Call, tool: str, args: Any) -> bool:
    """A function may know itself by a longer name than the model does, and convert its input."""
    if tool != call.tool and tool.rpartition(".")[2] != call.tool.rpartition(".")[2]:
        return False
    ours = call.arguments
    if ours == args or not (isinstance(ours, dict) and isinstance(args, dict)):
        return bool(ours == args)
    shared = ours.keys() & args.keys()
    return bool(shared or not args) and all(_loosely(ours[n]) == _loosely(args[n]) for n in shared)


def _loosely(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) and len(value) < 16 else value
    except ValueError:
        return value
