"""The calls that rules have let through, so that parallel calls count against each other.

A conversation shows a call only once it has ended. Until then it is known from here.
"""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from handoff_watchdog.actions.store import new_id
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.holding import holding
from handoff_watchdog.rules.earlier_calls import Admitted, is_same_call
from handoff_watchdog.rules.rule import Rule
from handoff_watchdog.runs.run import Run
from handoff_watchdog.trace.events import Call, Event

_MOST_CONVERSATIONS = 1024

_running: ContextVar["Admission | None"] = ContextVar("handoff_watchdog_admission", default=None)


@dataclass
class Book:
    """The admitted calls of one run or conversation. Hold `lock` from reading to adding."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    entries: dict["Admission", Admitted] = field(default_factory=dict)


@dataclass(eq=False)
class Admission:
    """One call's passage through its rules."""

    arguments: Mapping[str, Any] | None = None
    """The arguments as the tool gets them, where those differ from the payload."""
    history: list[Event] | None = None
    """The earlier calls, where no conversation or run shows them."""
    outer: "Admission | None" = field(default_factory=_running.get)
    """The admission of the guarded call that is running around this one."""
    call: Call | None = None
    rules: Sequence[Rule] = ()
    guard: object = None
    book: Book | None = None
    inside: Call | None = None
    """The latest call that a guard inside this one has told the run of."""

    def id_in_a_run(self, name: str, arguments: Any) -> str:
        """The call's id in its run. Two guards on one call share it, so that it counts once."""
        inside = self.inside
        is_told = inside and is_same_call(inside, name, arguments)
        id = inside.id if inside and is_told else new_id()
        if self.outer:
            self.outer.inside = Call(name, arguments, id=id)
        return id

    def twin(self) -> "Admission | None":
        """The outer admission, if it guards this same call, as an adapter's often does."""
        outer = self.outer
        while outer and not outer.call:
            outer = outer.outer
        if outer and outer.call and self.call and outer.guard is not self.guard:
            return outer if is_same_call(self.call, outer.call.name, outer.call.arguments) else None
        return None

    def withdraw(self) -> None:
        """Stop counting the call, because it did not run after all."""
        for admission in (self, self.twin()):
            if admission and admission.book:
                with admission.book.lock:
                    admission.book.entries.pop(admission, None)

    def running(self) -> AbstractContextManager[None]:
        """A guard inside this block can tell that it is on the same call."""
        return holding(_running, self)


class Books:
    """A gate's books: one for each run, and one for each recent conversation outside a run."""

    def __init__(self) -> None:
        self._of_runs: WeakKeyDictionary[Run, Book] = WeakKeyDictionary()
        self._of_messages: OrderedDict[int, tuple[object, Book]] = OrderedDict()
        self._lock = threading.Lock()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()
        for book in (*self._of_runs.values(), *(book for _, book in self._of_messages.values())):
            book.lock = threading.RLock()

    def of_run(self, run: Run) -> Book:
        with self._lock:
            return self._of_runs.get(run) or self._of_runs.setdefault(run, Book())

    def of_conversation(self, messages: Sequence[object]) -> Book:
        """Found by a message's identity, because two customers may write the same words."""
        with self._lock:
            for message in reversed(messages):
                if known := self._of_messages.get(id(message)):
                    self._of_messages.move_to_end(id(message))
                    return known[1]
            # The message is kept, so that its id cannot pass to another.
            latest = messages[-1] if messages else messages
            book = self._of_messages.setdefault(id(latest), (latest, Book()))[1]
            if len(self._of_messages) > _MOST_CONVERSATIONS:
                self._of_messages.popitem(last=False)
            return book
