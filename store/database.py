"""Opening the history file: its format, its migrations, and what to do with one that can't be used."""

import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database, Migrations

from ..domain.errors import TwokeyError, UserError
from ..domain.home import Home
from ..workspace.locks import locked

FORMAT = 1
"""Raise it with each migration, and keep a history of the new format in `tests/store/formats/`."""

_BUSY_S = 120
_QUIET_MS = 1000
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SIGNS_OF_DAMAGE = re.compile(
    "no such table|vtable constructor|fts5: |Could not decode|unsupported file format"
)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
_NEXT_TO_NOTHING = 1_000_000

migrations = Migrations("twokey")


@migrations()
def format_1(db: Database) -> None:
    from .projections import PROJECTIONS

    db.execute(
        "CREATE TABLE events (seq INTEGER PRIMARY KEY, delegation TEXT NOT NULL, at REAL NOT NULL,"
        " type TEXT NOT NULL, version INTEGER NOT NULL, body TEXT NOT NULL)"
    )
    db.execute("CREATE INDEX events_by_delegation ON events (delegation, seq)")
    db.execute(
        "CREATE TABLE output (seq INTEGER PRIMARY KEY AUTOINCREMENT, delegation TEXT NOT NULL,"
        " lane TEXT NOT NULL, attempt INTEGER NOT NULL, at REAL NOT NULL, lines TEXT NOT NULL)"
    )
    db.execute("CREATE INDEX output_by_delegation ON output (delegation, seq)")
    db.execute("CREATE INDEX output_by_lane ON output (delegation, lane, seq)")
    for projection in PROJECTIONS:
        projection.create(db)


class StoreError(TwokeyError):
    """History could not be read or written."""


class Damaged(StoreError):
    """The history needs `healing.heal`."""


def connect(path: Path, *, frozen: bool = False) -> Database:
    """A `frozen` one only reads, and needs no room on the disk for SQLite's shared files."""
    name = f"{path.as_uri()}?immutable=1" if frozen else str(path)
    connection = sqlite3.connect(name, timeout=_BUSY_S, check_same_thread=False, uri=frozen)
    return Database(connection, execute_plugins=False)


def begin_writing(connection: sqlite3.Connection, held_up: Callable[[], None]) -> None:
    """Take the write lock. `held_up` is called if that takes over a second."""
    connection.execute(f"PRAGMA busy_timeout = {_QUIET_MS}")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
        held_up()
        connection.execute(f"PRAGMA busy_timeout = {_BUSY_S * 1000}")
        connection.execute("BEGIN IMMEDIATE")


def open_history(home: Home) -> Database:
    """A connection to a history of today's format. On a full or read-only disk, one that can only read."""
    path = home.history
    try:
        if not path.exists():
            home.folder()
            # Only ever a new file: closing any handle of one drops the locks of this process's connections.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        raise UserError(
            f"Can't keep history in {home.data}: {error.strerror}. Set TWOKEY_HOME to a writable folder."
        ) from None
    db = connect(path)
    try:
        if _format(db, path) < FORMAT:
            with locked(home.folder("locks") / "history.lock"):
                if _format(db, path) < FORMAT:
                    migrate(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("SELECT max(seq) FROM events").fetchone()
    except sqlite3.Error as error:
        db.close()
        if _code(error) in _NO_ROOM and path.stat().st_size:
            return connect(path, frozen=True)
        raise explained(error, path) from None
    return db


def _format(db: Database, path: Path) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        db.close()
        raise UserError(
            f"{path} was written by a newer twokey (format {found}; this one reads {FORMAT}) and was left"
            " untouched. Upgrade twokey, or set TWOKEY_HOME to another folder."
        )
    return found


def migrate(db: Database) -> None:
    db.execute("PRAGMA journal_mode = WAL")
    migrations.apply(db)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def explained(error: sqlite3.Error, path: Path) -> Exception:
    """The error to show for a failure of SQLite's."""
    if _code(error) in _DAMAGE or _SIGNS_OF_DAMAGE.search(str(error)):
        return Damaged(f"The history in {path} is damaged ({error}).")
    if _code(error) in _NO_ROOM:
        return StoreError(f"Can't write to {path}: {_why_unwritable(path, error)}")
    if _code(error) == sqlite3.SQLITE_BUSY:
        return StoreError(f"Can't write to {path}: {error}. Close what else has it open.")
    return error


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _why_unwritable(path: Path, error: sqlite3.Error) -> str:
    disk = os.statvfs(path.parent)
    if disk.f_flag & os.ST_RDONLY:
        return "the disk is read-only. Mount it for writing, or set TWOKEY_HOME to another folder."
    if _code(error) == sqlite3.SQLITE_FULL or disk.f_bavail * disk.f_frsize < _NEXT_TO_NOTHING:
        return "the disk is full. `twokey clean` frees what twokey holds."
    return f"{error}. Check its permissions and the room on its disk, then try again."
