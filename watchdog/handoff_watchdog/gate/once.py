"""The claim of one call of an action: whether it is a repeat, a replay or the first."""

import datetime
import json
import threading
import time
from contextlib import suppress
from typing import Any

from handoff_watchdog.actions.graph import current_task
from handoff_watchdog.actions.keys import CallIdentity, CallKeys, Scope, details_of, doubt_between
from handoff_watchdog.actions.results import NotKeptError, decode, encode
from handoff_watchdog.actions.store import SECONDS_A_DAY, ActionClaim, EarlierClaim, Store, new_id
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import clip
from handoff_watchdog.gate.inspection import Inspection
from handoff_watchdog.payload.plain import Copier, LimitError
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.runs.database import StoreError
from handoff_watchdog.runs.run import current_run

DUPLICATE = "duplicate_action"
_LONGEST_SUMMARY = 200
_NO_LOG_DIR = "once= keeps its claims in the log folder, so give a log_dir"


class OnceKeeper:
    """The claim of one call: `look` for an earlier one, `claim`, and then say how the call ended.

    An edge with `review=` and no `once` claims nothing. Its result is still kept while a review
    of it is paused, so that the action does not run again when the framework resumes.
    """

    def __init__(
        self, store: Store, policy: Policy, call: CallIdentity, outer: "OnceKeeper | None"
    ) -> None:
        self._store, self._policy, self._identity = store, policy, call
        self._task, self._run = current_task(), current_run()
        self._outer: list[OnceKeeper] = [*outer._outer, outer] if outer else []
        self._keys: list[str] = []
        self._former_keys: list[str] = []
        self._call_keys: CallKeys | None = None
        self._claiming, self._is_withdrawn = threading.Lock(), False
        self._replay_key: str | None = None
        self._is_claimed = False
        self._problem = ""
        now = time.time()
        expires = now + policy.once_days * SECONDS_A_DAY
        id = outer._claim.id if outer else new_id()
        self._claim: ActionClaim = ActionClaim(id, call.edge, now, expires, depth=len(self._outer))
        self.is_replay = self.repeats_a_success = False
        self.result: Any = None

    def look(self) -> Evidence | None:
        """Evidence that the call is a repeat, or None. No review can allow a repeat."""
        try:
            self._find_keys()
        except LimitError as error:
            self._problem = f"the arguments are past a limit: {error}"
            return None
        keys = [*filter(None, [self._replay_key]), *self._keys, *self._former_keys]
        # If the store fails, the claim will say so.
        with suppress(StoreError):
            return self._meet(self._store.find(keys, self._claim.call))
        return None

    def claim(self, found: Inspection) -> bool:
        """Claim a call that has passed. If that fails, add the reason to `found` and give False."""
        if self.is_replay or not self._policy.once or found.rejected_by == "once":
            return True
        problem = self._problem or ("" if self._store.is_durable else _NO_LOG_DIR)
        repeat = None
        if not problem and self._keys:
            self._claim.arguments = self._summary(found.redacted[1])
            try:
                repeat = self._meet(self._write_claim())
            except StoreError as error:
                problem = f"its claim cannot be written to {error}"
        if repeat:
            found.proofs, found.rejected_by = [repeat], "once"
        elif problem and self._policy.mode == "enforce":
            found.proofs, found.rejected_by, found.problem = [], None, problem
        elif problem:
            found.problem = problem
        return not (repeat or problem)

    def _write_claim(self) -> EarlierClaim | None:
        """Takes a lock, since a cancelled async caller may withdraw from another thread."""
        with self._claiming:
            if self._is_withdrawn:
                return None
            earlier = self._store.claim(self._claim, self._all_keys, self._former_keys)
            self._is_claimed = earlier is None
            if self._is_claimed and self._call_keys:
                details_of(self._claim.id, self._claim.depth).append(self._call_keys.details)
            return earlier

    def withdraw(self) -> None:
        """The body never began, so the call may be made again."""
        with self._claiming, suppress(StoreError):
            was_claimed, self._is_claimed, self._is_withdrawn = self._is_claimed, False, True
            if was_claimed:
                self._store.withdraw(self._claim)

    def paused(self) -> None:
        """Keep the claim, but let this same call go on when its framework runs it again."""
        if self._is_claimed and self._claim.call:
            self._claim.state = "paused"
            self._settle(self._all_keys)
        else:
            self.withdraw()

    def raised(self, error: BaseException) -> None:
        if self._is_claimed:
            # Only the error's type is stored, because its message may hold a secret.
            self._claim.state, self._claim.outcome = "raised", type(error).__name__
            self._read_the_arguments_again()
            self._settle(self._all_keys)

    def returned(self, result: Any, shown: Any, redactor: Redactor) -> None:
        """Store the result. `shown` is the part of it that is quoted when a repeat is rejected."""
        claim = self._claim
        if self.is_replay or not (self._is_claimed or self._replay_key):
            return
        claim.state = "returned"
        self._read_the_arguments_again()
        try:
            claim.outcome = self._summary(redactor.data(Copier().payload(shown)))
            if self._policy.record == "none":
                raise NotKeptError('the edge has record = "none"')
            claim.result = encode(result, redactor)
        except (NotKeptError, LimitError) as error:
            claim.not_kept = str(error)
        if self._is_claimed or (self._task and self._policy.mode == "enforce"):
            self._settle(self._all_keys)

    def held(self) -> None:
        """Keep the result for a replay, because its review paused and the call will come again."""
        if self._replay_key and not (self.is_replay or self._task):
            self._settle([self._replay_key])

    def closed(self) -> None:
        """Forget a replayed call's id, since some models give a later call the same one."""
        if self.is_replay and self._replay_key and not self._task:
            with suppress(StoreError):
                self._store.forget(self._replay_key)

    @property
    def _all_keys(self) -> list[str]:
        """The keys to claim. A call's id counts only in a graph, since some models reuse ids."""
        return [self._replay_key, *self._keys] if self._replay_key and self._task else self._keys

    def _find_keys(self) -> None:
        call, task, once = self._identity, self._task, self._policy.once
        arguments = call.data_fingerprint()
        thread = call.thread or (task.thread if task else None)
        turn = call.call_id or (
            task and (task.id, task.count(f"{call.edge} {arguments} {len(self._outer)}"))
        )
        if turn:
            self._claim.call = json.dumps([call.edge, arguments, turn])
            place = task.id if task else thread
            self._replay_key = json.dumps(["replay", place, len(self._outer), self._claim.call])
        if not once:
            return
        scopes = self._scopes(thread) if once is True else [("anywhere",)]
        keys = CallKeys(call, None if once is True else once, scopes)
        if keys.problem:
            self._refuse(keys.problem)
            return
        self._call_keys, self._former_keys = keys, keys.former
        # A key that a guard around this one has claimed is this very call's.
        taken = {key for outer in self._outer if outer._is_claimed for key in outer._keys}
        self._keys = keys.current if taken.isdisjoint(keys.current) else []

    def _read_the_arguments_again(self) -> None:
        if self._is_claimed and self._call_keys:
            # The action has run, and its result must not be lost over this.
            with suppress(Exception):
                self._call_keys.read_again()
            self._keys = self._call_keys.current
            details_of(self._claim.id, self._claim.depth).append(self._call_keys.details)

    def _scopes(self, thread: str | None) -> list[Scope]:
        if run := self._run:
            return [("run", id) for id in dict.fromkeys((run.id, run.outermost_id))]
        if thread is not None:
            return [("thread", thread)]
        if any(outer._is_claimed for outer in self._outer):
            return []
        self._refuse(
            "once=True means once in a run or in a framework's thread, and this call is in "
            'neither. Put it inside `with dog.run(id=...)`, or name arguments: once=["order_id"]'
        )
        return []

    def _refuse(self, problem: str) -> None:
        message = f"Edge {self._identity.edge!r}: {problem}."
        if self._policy.mode == "enforce":
            raise WatchdogUsageError(message)
        warn(message)

    def _meet(self, earlier: EarlierClaim | None) -> Evidence | None:
        if earlier is None or earlier.is_resumed:
            return None
        claim, why = earlier.claim, ""
        if earlier.is_the_same_call and claim.state == "returned":
            if self._policy.mode != "enforce":
                self._keys = []
                return None
            try:
                if claim.result is None:
                    raise NotKeptError(claim.not_kept)
                self.result, self.is_replay = decode(claim.result), True
                return None
            except NotKeptError as error:
                why = f" The result cannot be given again: {error}."
        details = (
            self._call_keys.details if self._call_keys and not earlier.is_the_same_call else {}
        )
        if doubt := doubt_between(details_of(claim.id, claim.depth), details):
            self._refuse(doubt)
        self.repeats_a_success = claim.state == "returned"
        return Evidence(DUPLICATE, (), _repeat_of(claim, why), "", "")

    def _summary(self, redacted: Any) -> str:
        if self._policy.record == "none":
            return ""
        return (
            clip(json.dumps(redacted, ensure_ascii=False), _LONGEST_SUMMARY)
            .encode(errors="backslashreplace")
            .decode()
        )

    def _settle(self, keys: list[str]) -> None:
        try:
            self._store.settle(self._claim, keys)
        except StoreError as error:
            warn(f"The action {self._claim.edge!r} ran, but its end cannot be written to {error}.")


def _repeat_of(claim: ActionClaim, why: str) -> str:
    when = f"{datetime.datetime.fromtimestamp(claim.time, datetime.UTC):%Y-%m-%d %H:%M:%S} UTC"
    if claim.state == "returned":
        outcome = f" and returned {claim.outcome}" if claim.outcome else ""
        return f"it already ran at {when}{outcome}.{why} It was not run again (claim {claim.id})"
    end = {
        "started": "is still running or was killed",
        "paused": "waits for a person",
        "raised": f"raised {claim.outcome}",
    }[claim.state]
    return (
        f"an attempt at {when} {end}, and may have taken effect, so it was not run again. A person "
        f"who has checked can allow it with `handoff-watchdog claims --release {claim.id}`"
    )
