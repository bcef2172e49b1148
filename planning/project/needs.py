"""What one language's part of a repository needs."""

from typing import NamedTuple


class Needs(NamedTuple):
    setup: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
