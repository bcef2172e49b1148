"""History: the append-only event log, and the state that follows from it. Any thread may use it."""

import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from pydantic import ValidationError
from sqlite_utils import Database

from ..domain.delegation import Delegation
from ..domain.errors import UserError
from ..domain.events import EVENT_TYPES, Entry, Event, Opened, read_event
from ..domain.fold import apply
from ..domain.home import Home
from ..domain.scrubbing import scrubbed
from ..domain.secrets import Secrets, gathered, in_repository
from ..domain.terms import Proposal
from . import output, summaries
from .database import Damaged, StoreError, begin_writing, explained, open_history
from .projections import PROJECTIONS

_CACHED_STATES = 128

P = ParamSpec("P")
T = TypeVar("T")


class Healed(StoreError):
    """A query met damage, which has been mended since."""


class Store:
    def __init__(
        self, home: Home, secrets: Secrets | None = None, tell: Callable[[str], None] | None = None
    ) -> None:
        """`tell` hears of it when another process keeps the history locked."""
        self.home, self._tell = home, tell
        self.secrets = secrets or {}
        """Masked in everything that is stored, as are the values in each delegation's env files."""
        # Two connections, so that a reader never waits behind a writer that waits for another process.
        self._write_lock, self._read_lock = threading.RLock(), threading.RLock()
        try:
            self._connect()
        except Damaged:
            self._heal()

    def _connect(self) -> None:
        self._writer, self._reader = open_history(self.home), open_history(self.home)
        self._states: dict[str, Delegation] = {}
        self.close = weakref.finalize(
            self, _close, (self._reader, self._read_lock), (self._writer, self._write_lock)
        )
        """Also runs at exit. The last connection to close leaves the whole history in one file."""

    def _heal(self) -> None:
        from .healing import heal

        heal(self.home)
        self._connect()

    def read(self, query: Callable[Concatenate[Database, P], T], *args: P.args, **named: P.kwargs) -> T:
        """What `query` finds, if need be after healing."""
        with suppress(Healed), self.reading() as db:
            return query(db, *args, **named)
        with self.reading() as db:
            return query(db, *args, **named)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        with self._read_lock, self._explaining():
            yield self._reader

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction. It takes the write lock first, so that what it reads stays true."""
        with self._write_lock, self._explaining():
            connection = self._writer.conn
            begin_writing(connection, self._say_it_waits)
            try:
                yield self._writer
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    def _say_it_waits(self) -> None:
        if self._tell:
            self._tell(
                f"Waiting for another process, perhaps a suspended twokey, to unlock {self.home.history}."
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            problem = explained(error, self.home.history)
            if not isinstance(problem, Damaged):
                raise problem from None
            self._heal()
            raise Healed(f"{problem} It has been mended: try again.") from None

    def append(self, delegation: str, *events: Event) -> Delegation:
        """All of the events or none. The state's `seq` is that of the last."""
        with suppress(Healed):
            return self._append(delegation, events)
        return self._append(delegation, events)

    def _append(self, delegation: str, events: tuple[Event, ...]) -> Delegation:
        with self.writing() as db:
            state = self._caught_up(db, delegation)
            for event in events:
                entry = self._insert(db, delegation, state, event)
                before, state = state, apply(state, entry)
                for projection in PROJECTIONS:
                    projection.project(db, before, state, entry)
        return self._remember(delegation, state)

    def secrets_of(self, work: Delegation | Proposal) -> Secrets:
        root = work.repo if isinstance(work, Proposal) else work.proposal.repo
        own = in_repository(Path(root), work.terms.preparation)
        return gathered([own, self.secrets]) if own else self.secrets

    def _insert(self, db: Database, delegation: str, state: Delegation | None, event: Event) -> Entry:
        work = event.proposal if isinstance(event, Opened) else state
        event, body = scrubbed(event, self.secrets_of(work) if work else self.secrets)
        at = time.time()
        seq = db.execute(
            "INSERT INTO events (delegation, at, type, version, body) VALUES (?, ?, ?, ?, ?)",
            (delegation, at, event.type, event.version, body),
        ).lastrowid
        return Entry(seq or 0, delegation, at, event)

    def load(self, delegation: str) -> Delegation:
        return self.read(lambda db: self._remember(delegation, self._caught_up(db, delegation)))

    def _caught_up(self, db: Database, delegation: str) -> Delegation | None:
        state = self._states.get(delegation)
        for entry in _entries(db, delegation, state.seq if state else 0):
            state = apply(state, entry)
        return state

    def _remember(self, delegation: str, state: Delegation | None) -> Delegation:
        if state is None:
            raise UserError(f"There is no delegation {delegation!r}. `twokey history` lists them.")
        if len(self._states) >= _CACHED_STATES and delegation not in self._states:
            self._states = {}
        self._states[delegation] = state
        return state

    def entries(self, delegation: str, after: int = 0) -> list[Entry]:
        return self.read(_entries, delegation, after)

    def head(self) -> tuple[int, int]:
        """The last event's and the last output's `seq`. They grow whenever anything is stored."""
        query = "SELECT (SELECT max(seq) FROM events), (SELECT max(seq) FROM output)"
        row = self.read(lambda db: db.execute(query).fetchone())
        return row[0] or 0, row[1] or 0

    def output(
        self, delegation: str, after: int = 0, *, lane: str | None = None, limit: int | None = None
    ) -> list[output.Batch]:
        """Oldest first. `limit` keeps the newest batches."""
        return self.read(output.read, delegation, after, lane, limit)

    def search(self, query: summaries.Query) -> list[summaries.Summary]:
        return self.read(summaries.search, query)

    def starting_with(self, prefix: str) -> list[str]:
        return self.read(summaries.starting_with, prefix)


def _close(*connections: "tuple[Database, threading.RLock]") -> None:
    for db, lock in connections:
        if lock.acquire(timeout=1):
            db.close()
            lock.release()


def _entries(db: Database, delegation: str, after: int) -> list[Entry]:
    rows = db.execute(
        "SELECT seq, at, type, version, body FROM events WHERE delegation = ? AND seq > ? ORDER BY seq",
        (delegation, after),
    ).fetchall()
    return [Entry(seq, delegation, at, _event(delegation, *stored)) for seq, at, *stored in rows]


def _event(delegation: str, name: str, version: int, body: str) -> Event:
    if name in EVENT_TYPES and version <= EVENT_TYPES[name].version:
        with suppress(ValidationError):
            return read_event(name, body)
    raise UserError(
        f"Delegation {delegation} holds a {name!r} event that this twokey can't read, and was left untouched."
        " A newer twokey may have written it: upgrade to open it."
    )
