"""Following a delegation live, or replaying it."""

from ..feed import Feed, Replay

__all__ = ["Feed", "Replay"]
