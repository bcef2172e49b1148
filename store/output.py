"""Children's raw output: stored in batches, outside the fold, and capped by keeping head and tail."""

import json
import re
import time
from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from sqlite_utils import Database

from ..domain.activity import Line
from ..domain.secret_shapes import MASK
from ..domain.text import mask, storable

LONGEST_LINE = 4000
HEAD_CHARACTERS = 500_000
TAIL_CHARACTERS = 1_500_000
_BATCH_CHARACTERS = 100_000
_KEY_LINE = re.compile(r"\s*[A-Za-z\d+/=]+\s*")


class Batch(NamedTuple):
    seq: int
    lane: str
    attempt: int
    at: float
    lines: tuple[Line, ...]


def read(db: Database, delegation: str, after: int, lane: str | None, limit: int | None) -> list[Batch]:
    rows = db.execute(
        "SELECT seq, lane, attempt, at, lines FROM output WHERE delegation = ? AND seq > ?"
        f" {'' if lane is None else 'AND lane = ?'} ORDER BY seq DESC LIMIT ?",
        [delegation, after, *([] if lane is None else [lane]), -1 if limit is None else limit],
    ).fetchall()
    return [
        Batch(seq, name, attempt, at, tuple(Line(*line) for line in json.loads(lines)))
        for seq, name, attempt, at, lines in reversed(rows)
    ]


class Transcript:
    """One attempt's output on its way to the table."""

    def __init__(self, delegation: str, lane: str, attempt: int, secrets: Collection[str]) -> None:
        self._key, self._secrets = (delegation, lane, attempt), secrets
        self.waiting: list[Line] = []
        self._in_key = False
        self._head_size = self._tail_size = self._left_out = 0
        self._tail: deque[tuple[int, int, int]] = deque()
        """The `seq`, size and number of lines of each batch after the head."""
        self._note: int | None = None

    def add(self, line: Line) -> None:
        # A private key comes line by line, and only its first line shows what it is.
        of_key = self._in_key and bool(_KEY_LINE.fullmatch(line.text))
        self._in_key = of_key or (line.text.rstrip().endswith("PRIVATE KEY-----") and "-BEGIN " in line.text)
        text = MASK if of_key else mask(line.text, self._secrets)
        if len(text) > LONGEST_LINE:
            text = f"{text[:LONGEST_LINE]} … {len(text) - LONGEST_LINE:,} characters left out"
        self.waiting.append(
            line if text is line.text and text.isascii() else line._replace(text=storable(text))
        )

    def flush(self, db: Database) -> None:
        lines, self.waiting = self.waiting, []
        start = size = 0
        for end, line in enumerate(lines, 1):
            size += len(line.text) + 16
            if size >= _BATCH_CHARACTERS or end == len(lines):
                self._store(db, lines[start:end], size)
                start, size = end, 0

    def _store(self, db: Database, lines: list[Line], size: int) -> None:
        seq = db.execute(
            "INSERT INTO output (delegation, lane, attempt, at, lines) VALUES (?, ?, ?, ?, ?)",
            (*self._key, time.time(), json.dumps(lines, ensure_ascii=False)),
        ).lastrowid
        if self._head_size < HEAD_CHARACTERS:
            self._head_size += size
            return
        self._tail.append((seq or 0, size, len(lines)))
        self._tail_size += size
        while self._tail_size > TAIL_CHARACTERS:
            self._drop_oldest(db)

    def _drop_oldest(self, db: Database) -> None:
        seq, size, number = self._tail.popleft()
        self._tail_size -= size
        self._left_out += number
        # The first batch to go gives its place to the note.
        if self._note is None:
            self._note = seq
        else:
            db.execute("DELETE FROM output WHERE seq = ?", (seq,))
        note = [Line("notice", f"… {self._left_out:,} lines left out …")]
        db.execute("UPDATE output SET lines = ? WHERE seq = ?", (json.dumps(note), self._note))
