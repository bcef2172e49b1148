"""The query tables, each kept in the same transaction as the events that it follows from."""

from typing import Protocol

from sqlite_utils import Database

from ..domain.delegation import Delegation
from ..domain.events import Entry
from . import records, rule_decisions, summaries


class Projection(Protocol):
    """A module with these two functions."""

    def create(self, db: Database) -> None: ...

    def project(self, db: Database, before: Delegation | None, after: Delegation, entry: Entry) -> None: ...


PROJECTIONS: tuple[Projection, ...] = (
    summaries,
    records,
    rule_decisions,
)
