"""Regular expressions that compile on first use. A run needs few of the hundreds that there are."""

import re
from typing import AnyStr, cast


class _Pattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it through its own methods: the functions of `re` don't take it."""
    return cast(re.Pattern[AnyStr], _Pattern(pattern, flags))
