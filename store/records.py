"""Each route's record, kept as totals so that reading it takes no longer as history grows."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import NamedTuple

from sqlite_utils import Database

from ..domain import events as e
from ..domain.activity import Fault, FaultKind, Usage
from ..domain.delegation import Delegation
from ..domain.lane import Attempt
from ..domain.record import OVERALL, Cooldown, Counts, Key, Record, Spend, is_tag
from .lessons import Teaching, effort, teaches, teachings

_KEY = "provider TEXT NOT NULL, model TEXT NOT NULL, reasoning TEXT NOT NULL"
_IS_KEY = "provider = ? AND model = ? AND reasoning = ?"
_TABLES = (
    f"""route_records ({_KEY}, usd REAL, priced INTEGER, seconds REAL, timed INTEGER,
        fast_usd REAL, fast_priced INTEGER, fast_seconds REAL, fast_timed INTEGER,
        claims INTEGER, true_claims INTEGER, slump_topics TEXT, worsened_at REAL,
        PRIMARY KEY (provider, model, reasoning))""",
    f"""route_counts (topic TEXT NOT NULL, {_KEY}, passed INTEGER, tried INTEGER,
        first_passes REAL, first_fails REAL, retry_passes REAL, retry_fails REAL,
        slump INTEGER, slump_chance REAL, PRIMARY KEY (topic, provider, model, reasoning))""",
    f"""route_cooldowns ({_KEY}, fault TEXT, until REAL, strikes INTEGER,
        PRIMARY KEY (provider, model, reasoning))""",
    "route_spend (day TEXT PRIMARY KEY, billed_usd REAL, estimated_usd REAL)",
)
_FIRST_COOLDOWN_S: dict[FaultKind, float] = {"launch": 300, "auth": 300, "usage_limit": 1800}
_USUAL_COOLDOWN_S = 60
_LONGEST_COOLDOWN_S = 3600
_LANE_DECISIONS = (e.AttemptStarted, e.AttemptEnded, e.Rejudged, e.LaneQueued, e.LaneDropped, e.LaneCarried)


class Day(NamedTuple):
    day: str
    billed_usd: float
    estimated_usd: float


def create(db: Database) -> None:
    for table in _TABLES:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} WITHOUT ROWID")


def project(db: Database, before: Delegation | None, after: Delegation, entry: e.Entry) -> None:
    event = entry.event
    if isinstance(event, e.Spent):
        _add_spend(db, event.usage, entry.at)
    if isinstance(event, e.AttemptEnded):
        _attempt_ended(db, after, event.lane, entry.at)
    if before and (before.ending != after.ending or isinstance(event, e.Landed | e.PlanRevised | e.Moved)):
        _revise(db, _taught(before), _taught(after))
    elif before and isinstance(event, _LANE_DECISIONS):
        _revise(db, _taught(before, event.lane), _taught(after, event.lane))


def read(db: Database, topics: Sequence[str] = (), key: Key | None = None) -> dict[Key, Record]:
    """Every route's record, or one route's, with its counts overall and on these topics."""
    only = _IS_KEY if key else "1"
    records = {
        Key(*row[:3]): Record(
            {}, Spend(*row[3:7]), Spend(*row[7:11]), row[11], row[12], json.loads(row[13]), row[14]
        )
        for row in db.execute(f"SELECT * FROM route_records WHERE {only}", key or ())
    }
    wanted = (OVERALL, *topics)
    query = f"SELECT * FROM route_counts WHERE topic IN ({_marks(wanted)}) AND {only}"
    for row in db.execute(query, (*wanted, *(key or ()))):
        records.setdefault(Key(*row[1:4]), Record()).topics[row[0]] = Counts(*row[4:])
    return records


def write(db: Database, key: Key, record: Record) -> None:
    row = (
        *key,
        *astuple(record.spend),
        *astuple(record.fast_spend),
        record.claims,
        record.true_claims,
        json.dumps(record.slump_topics),
        record.worsened_at,
    )
    db.execute(f"INSERT OR REPLACE INTO route_records VALUES ({_marks(row)})", row)
    for topic, counts in record.topics.items():
        row = (topic, *key, *astuple(counts))
        db.execute(f"INSERT OR REPLACE INTO route_counts VALUES ({_marks(row)})", row)


def cooldowns(db: Database, now: float) -> list[Cooldown]:
    rows = db.execute("SELECT * FROM route_cooldowns WHERE until > ? ORDER BY until DESC", (now,))
    return [Cooldown(Key(*row[:3]), Fault.model_validate_json(row[3]), row[4]) for row in rows]


def spend_by_day(db: Database) -> list[Day]:
    return [Day(*row) for row in db.execute("SELECT * FROM route_spend ORDER BY day")]


def tags(db: Database) -> list[str]:
    """The tags that have taught something, most used first."""
    query = "SELECT topic FROM route_counts GROUP BY topic HAVING SUM(tried) ORDER BY SUM(tried) DESC, topic"
    return [topic for (topic,) in db.execute(query) if is_tag(topic)]


def _marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def _taught(state: Delegation, name: str | None = None) -> dict[Teaching, None]:
    lanes = (lane for lane in state.lanes if name in (None, lane.name))
    return dict.fromkeys(teaching for lane in lanes for teaching in teachings(state, lane))


def _revise(db: Database, old: dict[Teaching, None], new: dict[Teaching, None]) -> None:
    for teaching in old:
        if teaching not in new:
            _apply(db, teaching, undo=True)
    for teaching in new:
        if teaching not in old:
            _apply(db, teaching)


def _record(db: Database, key: Key, topics: Sequence[str] = ()) -> Record:
    return read(db, topics, key).get(key) or Record()


def _apply(db: Database, teaching: Teaching, *, undo: bool = False) -> None:
    key, lesson = teaching.key, teaching.lesson
    record = _record(db, key, (*lesson.topics, *_record(db, key).slump_topics) if lesson else ())
    if lesson:
        (record.unlearn if undo else record.learn)(lesson)
    if teaching.claim_held is not None:
        step = -1 if undo else 1
        record.claims += step
        record.true_claims += step * teaching.claim_held
    write(db, key, record)


def _attempt_ended(db: Database, state: Delegation, name: str, at: float) -> None:
    lane = state.lane(name)
    if not lane.last or lane.last.by_hand:
        return
    _update_cooldown(db, lane.last, at)
    if teaches(state, lane) and (spent := effort(lane)):
        key = Key.of(lane.last.route)
        record = _record(db, key)
        (record.fast_spend if lane.last.route.fast else record.spend).add(*spent)
        write(db, key, record)


def _update_cooldown(db: Database, attempt: Attempt, at: float) -> None:
    key, fault = Key.of(attempt.route), attempt.result.fault if attempt.result else None
    if attempt.outcome == "provider_failed":
        fault = fault or Fault(kind="error", message="The provider failed.")
        row = db.execute(f"SELECT strikes FROM route_cooldowns WHERE {_IS_KEY}", key).fetchone()
        strikes = row[0] if row else 0
        wait = _FIRST_COOLDOWN_S.get(fault.kind, _USUAL_COOLDOWN_S) * 2 ** min(strikes, 10)
        until = max(at, fault.resets_at or at + min(wait, _LONGEST_COOLDOWN_S))
        row = (*key, fault.model_dump_json(), until, strikes + 1)
        db.execute(f"INSERT OR REPLACE INTO route_cooldowns VALUES ({_marks(row)})", row)
    elif attempt.handback and attempt.handback.finished and attempt.ticket.why != "rejudge":
        db.execute("DELETE FROM route_cooldowns WHERE provider = ? AND model = ?", key[:2])


def _add_spend(db: Database, usage: Usage, at: float) -> None:
    if usage.cost_usd:
        db.execute(
            """INSERT INTO route_spend VALUES (?, ?, ?) ON CONFLICT (day) DO UPDATE SET
            billed_usd = billed_usd + excluded.billed_usd,
            estimated_usd = estimated_usd + excluded.estimated_usd""",
            (
                time.strftime("%Y-%m-%d", time.localtime(at)),
                usage.billed_usd,
                usage.cost_usd - usage.billed_usd,
            ),
        )
