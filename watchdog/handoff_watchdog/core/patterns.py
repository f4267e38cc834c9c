"""Regular expressions that are compiled on first use.

The package has hundreds and a short-lived process uses few, so compiling them all at import
would be most of its start-up time.
"""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # Once it is set, later uses reach the compiled pattern's method directly.
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a module's constants. Call its methods: `re.sub` and the like refuse it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(pattern, flags))
