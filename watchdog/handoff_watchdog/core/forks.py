"""Threads and locks do not survive a fork, so their owners start afresh in the child."""

import os
from typing import Protocol
from weakref import WeakSet


class _Resettable(Protocol):
    def after_fork(self) -> None: ...


_owners: WeakSet[_Resettable] = WeakSet()


def reset_after_fork(owner: _Resettable) -> None:
    _owners.add(owner)


def _reset_all() -> None:
    for owner in list(_owners):
        owner.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
