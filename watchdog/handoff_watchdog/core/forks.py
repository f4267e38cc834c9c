"""Threads and locks do not survive a fork, so their owners start afresh in the child."""

# The last hook to be registered runs first. Logging's holds a lock that a model's load needs.
import logging  # noqa: F401
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from weakref import WeakSet


class _Resettable(Protocol):
    def after_fork(self) -> None: ...


_owners: WeakSet[_Resettable] = WeakSet()
_unforkable = threading.RLock()


def reset_after_fork(owner: _Resettable) -> None:
    _owners.add(owner)


@contextmanager
def no_fork() -> Iterator[None]:
    """A fork waits for this block. Half an import or half a load would stay so in the child."""
    with _unforkable:
        yield


def _in_child() -> None:
    _unforkable.release()
    for owner in list(_owners):
        owner.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_unforkable.acquire, after_in_parent=_unforkable.release, after_in_child=_in_child
    )
