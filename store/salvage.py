"""Reading what is left of a damaged history, page by page, so that one bad page hides no other."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

Row = tuple[Any, ...]

_PAGE_BYTES = 4096
_TABLE_LEAF = b"\x0d"
_PAGE_COUNT_AT = 28
EVENT_COLUMNS = (int, str, float, str, int, str)
OUTPUT_COLUMNS = (int, str, str, int, float, str)


def rows_left(copy: Path) -> Iterator[Row]:
    """Every row that can still be read, of any table. `copy` is overwritten in part.

    It gets a new first page, whose one table is then pointed at each page of rows in turn.
    """
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        blank.execute("CREATE TABLE rows (seq INTEGER PRIMARY KEY, a, b, c, d, e)")
        first_page = bytearray(blank.serialize()[:_PAGE_BYTES])
    first_page[_PAGE_COUNT_AT : _PAGE_COUNT_AT + 4] = bytes(4)  # SQLite then goes by the file's size.
    with copy.open("r+b") as file:
        file.write(first_page)
        file.truncate(max(file.seek(0, 2) // _PAGE_BYTES, 2) * _PAGE_BYTES)
        file.seek(_PAGE_BYTES)
        pages = iter(lambda: file.read(_PAGE_BYTES), b"")
        leaves = [number for number, page in enumerate(pages, 2) if page.startswith(_TABLE_LEAF)]
    with closing(sqlite3.connect(copy, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA synchronous = OFF")
        for page in leaves:
            db.execute("PRAGMA writable_schema = ON")
            db.execute("UPDATE sqlite_master SET rootpage = ?", (page,))
            db.execute("PRAGMA writable_schema = RESET")
            for (seq,) in readable(db, "SELECT seq FROM rows"):
                yield from readable(db, "SELECT * FROM rows WHERE seq = ?", seq)


def readable(db: sqlite3.Connection, query: str, *values: object) -> list[Row]:
    """The rows that come before the first damaged one."""
    rows: list[Row] = []
    with suppress(sqlite3.Error, MemoryError):
        for row in db.execute(query, values):
            rows.append(row)
    return rows


def fits(row: Row, columns: tuple[type, ...]) -> bool:
    """SQLite stores a whole number of seconds as an integer."""
    return all(
        isinstance(value, (int, float) if kind is float else kind)
        for value, kind in zip(row, columns, strict=True)
    )
