"""Opening the history file: its format, its migrations, and what to do with one that can't be used."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database, Migrations

from ..domain.errors import TwokeyError, UserError
from ..domain.home import Home

FORMAT = 1
"""Raise it with each migration, and keep a history of the new format in `tests/store/formats/`."""

_BUSY_S = 120
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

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


def connect(path: Path) -> Database:
    connection = sqlite3.connect(path, timeout=_BUSY_S, check_same_thread=False)
    return Database(connection, execute_plugins=False)


def open_history(home: Home) -> Database:
    """A connection to a history of today's format."""
    path = home.history
    try:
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
            from ..workspace.locks import locked

            with locked(home.folder("locks") / "history.lock"):
                _migrate(db, path)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("SELECT max(seq) FROM events").fetchone()
    except sqlite3.Error as error:
        db.close()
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


def _migrate(db: Database, path: Path) -> None:
    if _format(db, path) < FORMAT:
        db.execute("PRAGMA journal_mode = WAL")
        migrations.apply(db)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def explained(error: sqlite3.Error, path: Path) -> Exception:
    """The error to show for a failure of SQLite's. A damaged file is moved out of the way first."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in _DAMAGE:
        return StoreError(
            f"The history is damaged ({error}). It was set aside, unchanged, as {_set_aside(path)}."
            " Run the command again to start a new one; work is still in each repository's refs/twokey/."
        )
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return StoreError(f"Can't write to {path}: {error}. Free some disk space, then try again.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY):
        return StoreError(
            f"Can't write to {path}: {error}. Check its permissions, and what else has it open."
        )
    return error


def _set_aside(path: Path) -> Path:
    kept = path.with_name(f"history.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.db")
    for suffix in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
