"""What a run remembers for judging its calls and replies, and whether that is everything."""

import os
import re
import threading
from collections.abc import Iterable
from typing import Any

from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.runs.sealing import Sealer
from handoff_watchdog.runs.transcript import (
    Conversation,
    Exchange,
    Line,
    Transcript,
    conversation_of,
    line_for,
)
from handoff_watchdog.runs.visits import Visits

_GENERATED_ID = re.compile(r"[0-9a-f]{12}")


class Memory:
    """A child run hears its parents, and they hear it, but it does not hear other children."""

    def __init__(self, run_id: str, task: str, is_named: bool, visits: Visits) -> None:
        self._run_id, self._task, self._visits = run_id, task, visits
        self._visitor = os.urandom(8).hex()
        self._must_sign_in = is_named
        # A run with an id of ours, or with no task, began somewhere else.
        self.is_shared = is_named and (not task or bool(_GENERATED_ID.fullmatch(run_id)))
        self._own, self._with_children = Transcript(), Transcript()
        self._outer: list[Memory] = []
        self._sealer = Sealer()
        self._lock = threading.Lock()

    def after_fork(self) -> None:
        self._lock, self._visitor = threading.Lock(), os.urandom(8).hex()
        self._must_sign_in = self.is_shared = True

    def begin_inside(self, parent: "Memory") -> None:
        self._outer, self._sealer = [*parent._outer, parent], parent._sealer

    def add(self, step: Exchange) -> None:
        if self._must_sign_in:
            self._must_sign_in = False
            self._visits.note(self._run_id, self._visitor)
        line = line_for(step, os.urandom(6).hex(), self._sealer)
        with self._lock:
            self._own.add(line)
        for memory in (self, *self._outer):
            with memory._lock:
                memory._with_children.add(line)

    def miss_a_step(self) -> None:
        self._own.is_whole = False
        for memory in (self, *self._outer):
            memory._with_children.is_whole = False

    def note_secrets(self, secrets: Iterable[str]) -> None:
        self._sealer.note(secrets)

    def secrets_in(self, plain: Any) -> set[str]:
        """The secrets of earlier steps that this data repeats."""
        return set(self._sealer.recognise(plain).values())

    def conversation(self, payload: Any, kind: Kind) -> Conversation:
        heard = [*((memory, memory._own) for memory in self._outer), (self, self._with_children)]
        lines: list[Line] = []
        for memory, transcript in heard:
            with memory._lock:
                lines += transcript.lines
        is_whole = (kind == "reply" or any(told.has_look_up for _, told in heard)) and all(
            told.is_whole and memory._is_alone() for memory, told in heard
        )
        tasks = [memory._task for memory, _ in heard]
        return conversation_of(tasks, lines, self._sealer, payload, is_whole)

    def _is_alone(self) -> bool:
        return not self.is_shared and self._visits.is_alone(self._run_id, self._visitor)
