"""Mending a damaged history: its events are salvaged, and all that follows from them is made anew."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from sqlite_utils import Database

from ..domain.delegation import Delegation
from ..domain.events import Entry, Settled, read_event
from ..domain.fold import apply
from ..domain.home import Home
from ..domain.text import count, some
from ..workspace.locks import locked
from . import notices
from .database import StoreError, connect, migrate
from .projections import PROJECTIONS
from .salvage import EVENT_COLUMNS, OUTPUT_COLUMNS, Row, fits, readable, rows_left

_ADD_EVENT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)"


def heal(home: Home) -> None:
    """Keeps the damaged file beside the new one, and leaves a notice of what was lost."""
    path = home.history
    with locked(home.folder("locks") / "healing.lock"), tempfile.TemporaryDirectory(dir=home.data) as work:
        if _is_sound(path):
            return  # Another process met the same damage first.
        kept = _kept_copy(path)
        with closing(connect(Path(work, "new.db"))) as new:
            migrate(new)
            with new.conn:
                losses = _salvage(kept, Path(work, "old.db"), new)
            _replace(path, new.conn)
        lost = " ".join(losses) or "Nothing was lost."
        notices.give(
            home, f"The history was damaged, and has been rebuilt. {lost} The damaged file is {kept}."
        )


def _is_sound(path: Path) -> bool:
    with closing(connect(path)) as db, closing(connect(Path(":memory:"))) as model:
        migrate(model)
        try:
            if set(model.table_names()) - set(db.table_names()):
                return False
            db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
        except sqlite3.Error:
            return False


def _kept_copy(path: Path) -> Path:
    """Another process copies it: closing any handle of the original would drop this one's locks on it."""
    kept = path.with_name(f"history.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.db")
    for suffix in ("", "-wal"):
        if (part := Path(f"{path}{suffix}")).exists():
            copied = subprocess.run(["cp", "-p", part, f"{kept}{suffix}"], capture_output=True, text=True)
            if copied.returncode:
                Path(f"{kept}{suffix}").unlink(missing_ok=True)
                raise StoreError(f"{path} is damaged, and can't be mended yet: {copied.stderr.strip()}.")
    return kept


def _salvage(damaged: Path, scratch: Path, new: Database) -> list[str]:
    """Fills `new`, and says what it had to leave out."""
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{damaged}{suffix}", f"{scratch}{suffix}")
    with closing(sqlite3.connect(scratch)) as old:
        readable(old, "PRAGMA wal_checkpoint(TRUNCATE)")
        listed: dict[int, str] = dict(
            readable(old, "SELECT seq, delegation FROM events INDEXED BY events_by_delegation")
        )
        goals: dict[str, str] = dict(readable(old, "SELECT id, goal FROM delegations"))
        decisions = readable(old, "SELECT * FROM rule_decisions")
    Path(f"{scratch}-wal").unlink(missing_ok=True)
    events: dict[int, Row] = {}
    for row in rows_left(scratch):
        if fits(row, EVENT_COLUMNS):
            events[row[0]] = row
        elif fits(row, OUTPUT_COLUMNS):
            with suppress(ValueError):
                json.loads(row[-1])
                new.execute("INSERT OR IGNORE INTO output VALUES (?, ?, ?, ?, ?, ?)", row)
    states, cut = _replay(events, listed, new)
    new.conn.executemany("INSERT OR REPLACE INTO rule_decisions VALUES (?, ?, ?, ?)", decisions)
    losses = []
    if gone := sorted((cut | set(goals)) - set(states)):
        losses.append(f"Lost: {some(gone)}; their work is still under refs/twokey/ in their repositories.")
    if partly := sorted(cut & set(states)):
        losses.append(f"The later events of {some(partly)} are lost.")
    if (unknown := max(events, default=0) - len(events.keys() | listed.keys())) > 0:
        losses.append(f"{count(unknown, 'more event')} could not be read.")
    if not events and not losses:
        losses.append("No event could be read; work is still under refs/twokey/ in each repository.")
    return losses


def _replay(
    events: dict[int, Row], listed: dict[int, str], new: Database
) -> tuple[dict[str, Delegation], set[str]]:
    """The delegations, and those that were cut short. Each stops before its first unreadable event."""
    states: dict[str, Delegation] = {}
    cut: set[str] = set()
    for seq in sorted(events.keys() | listed.keys()):
        if seq not in events:
            cut.add(listed[seq])
            continue
        _, delegation, at, name, _, body = events[seq]
        if delegation in cut:
            continue
        before = states.get(delegation)
        try:
            entry = Entry(seq, delegation, at, read_event(name, body))
            states[delegation] = apply(before, entry)
        except Exception:  # Damage can garble an event in any way.
            cut.add(delegation)
            continue
        new.execute(_ADD_EVENT, events[seq])
        for projection in PROJECTIONS:
            projection.project(new, before, states[delegation], entry)
    _withdraw_requests([states[name] for name in cut & set(states)], max(events | listed, default=0), new)
    return states, cut


def _withdraw_requests(cut_short: list[Delegation], seq: int, new: Database) -> None:
    """Their answers may be among the lost events, and consent must never be acted on twice."""
    for state in cut_short:
        for ask in state.pending:
            seq += 1
            event = Settled(request=ask.seq, ok=False, message="Its answer was lost from history.")
            entry = Entry(seq, state.id, time.time(), event)
            new.execute(_ADD_EVENT, (*entry[:3], event.type, event.version, event.model_dump_json()))
            before, state = state, apply(state, entry)
            for projection in PROJECTIONS:
                projection.project(new, before, state, entry)


def _replace(path: Path, new: sqlite3.Connection) -> None:
    """In place if SQLite still takes it for a database, so that running processes go on with the new one."""
    try:
        with closing(connect(path)) as target:
            new.backup(target.conn)
    except sqlite3.DatabaseError:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        path.touch(0o600)
        with closing(connect(path)) as target:
            new.backup(target.conn)
