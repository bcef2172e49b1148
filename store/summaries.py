"""A row for each delegation, and the full-text index, for lists and searches."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlite_utils import Database

from ..domain import events as e
from ..domain.delegation import Delegation, State
from ..domain.plan import Plan
from ..domain.requests import Accept, Requeue, Steer
from ..domain.tags import normal_tag
from ..domain.terms import Kind, Origin
from ..domain.text import clip, storable
from ..domain.verdict import Verdict

_MOST_TERMS = 32
_LONGEST_INDEXED = 100_000
_PROGRESS_ONLY = (e.GateStepped, e.SessionOpened, e.AttemptPlaced, e.Stalled, e.HandedBack, e.BaseFailing)


class Summary(NamedTuple):
    id: str
    kind: Kind
    origin: Origin
    repo: str
    git_dir: str
    goal: str
    state: State
    verdict: Verdict | None
    tags: tuple[str, ...]
    providers: tuple[str, ...]
    cost_usd: float | None
    commit: str | None
    created_at: float
    updated_at: float
    seq: int
    undone: bool
    is_answer: bool = False
    """It only asked a question, so its verdict says nothing about the answer."""


@dataclass(frozen=True)
class Query:
    text: str = ""
    """Words that must all occur, each as the start of a word. No character has a special meaning."""
    git_dir: str | None = None
    tag: str | None = None
    provider: str | None = None
    verdict: str | None = None
    state: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    limit: int = 200
    offset: int = 0


_STORED = Summary._fields[:-1]
_COLUMNS = ", ".join(f'"{name}"' for name in _STORED)
_IS_ANSWER = """(state = 'completed' AND kind = 'work' AND NOT EXISTS (
    SELECT 1 FROM events, json_each(events.body, '$.proposal.plan.lanes') AS lane
    WHERE events.seq = opened AND NOT json_extract(lane.value, '$.read_only')))"""


def create(db: Database) -> None:
    for statement in (
        "TABLE IF NOT EXISTS delegations (opened INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT,"
        " origin TEXT, repo TEXT, git_dir TEXT, goal TEXT, state TEXT, verdict TEXT, tags TEXT,"
        ' providers TEXT, cost_usd REAL, "commit" TEXT, created_at REAL, updated_at REAL, seq INTEGER,'
        " undone INTEGER)",
        "INDEX IF NOT EXISTS delegations_by_repository ON delegations (git_dir, opened)",
        "INDEX IF NOT EXISTS delegations_by_state ON delegations (state, opened)",
        "TABLE IF NOT EXISTS commits (id TEXT, delegation TEXT, PRIMARY KEY (id, delegation))",
        "VIRTUAL TABLE IF NOT EXISTS words USING fts5 (delegation UNINDEXED, text)",
    ):
        db.execute(f"CREATE {statement}")


def project(db: Database, before: Delegation | None, after: Delegation, entry: e.Entry) -> None:
    event = entry.event
    if isinstance(event, _PROGRESS_ONLY):
        db.execute("UPDATE delegations SET seq = ?, updated_at = ? WHERE id = ?", (*_stamp(after), after.id))
    else:
        _write_row(db, after, entry.seq)
    if text := "\n".join(filter(None, _texts(entry))):
        db.execute("INSERT INTO words VALUES (?, ?)", (after.id, clip(text, _LONGEST_INDEXED)))
    if isinstance(event, e.Landed) and event.landing.commit:
        db.execute("INSERT OR IGNORE INTO commits VALUES (?, ?)", (event.landing.commit, after.id))


def _stamp(d: Delegation) -> tuple[int, float]:
    return d.seq, d.updated_at


def _write_row(db: Database, d: Delegation, seq: int) -> None:
    tags = dict.fromkeys([*d.plan.tags, *(tag for lane in d.plan.lanes for tag in lane.tags)])
    providers = dict.fromkeys(attempt.route.provider for lane in d.lanes for attempt in lane.attempts)
    fixed = (d.id, d.proposal.kind, d.proposal.origin)
    place = (d.proposal.repo, d.proposal.git_dir)
    moving = (d.plan.goal, d.state, d.verdict, json.dumps([*tags]), json.dumps([*providers]), d.cost_usd)
    row = (seq, *fixed, *place, *moving, d.commit, d.created_at, d.updated_at, d.seq, d.undone)
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in _STORED[len(fixed) :])
    db.execute(
        f"INSERT INTO delegations (opened, {_COLUMNS}) VALUES ({', '.join('?' * len(row))})"
        f" ON CONFLICT (id) DO UPDATE SET {updates}",
        row,
    )


def _texts(entry: e.Entry) -> Iterator[str | None]:
    match event := entry.event:
        case e.Opened():
            yield entry.delegation
            yield from _plan_texts(event.proposal.plan)
        case e.PlanRevised():
            yield from _plan_texts(event.plan)
        case e.HandedBack(handback=handback):
            yield from (file.path for file in handback.files)
            if claim := handback.claim:
                yield from (claim.summary, *claim.deviations, *claim.objections, *claim.alternatives)
            else:
                yield clip(handback.answer, 4000)
        case e.AttemptEnded(result=result) if result.judgement:
            yield from (f"{found.kind} {found.message}" for found in result.judgement.findings)
        case e.CandidateJudged() | e.Rejudged() | e.LaneCarried():
            yield from (f"{found.kind} {found.message}" for found in event.judgement.findings)
        case e.Requested(request=Requeue() as request):
            yield from (request.feedback, *(comment.text for comment in request.comments))
        case e.Requested(request=Steer() as request):
            yield request.text
        case e.Requested(request=Accept() as request):
            yield request.override
        case e.Landed():
            yield from (event.landing.commit, event.landing.message)


def _plan_texts(plan: Plan) -> Iterator[str | None]:
    yield from (plan.goal, plan.background, *plan.constraints, *plan.tags)
    for lane in plan.lanes:
        yield from (lane.name, lane.goal, *lane.steps, *lane.tags)


def search(db: Database, query: Query) -> list[Summary]:
    """Newest first."""
    filters = {
        "git_dir = ?": query.git_dir,
        "? IN (SELECT value FROM json_each(tags))": query.tag and normal_tag(query.tag),
        "? IN (SELECT value FROM json_each(providers))": query.provider,
        f"verdict = ? AND NOT {_IS_ANSWER}": query.verdict,
        "created_at >= ?": query.since,
        "created_at < ?": query.until,
    }
    clauses = [clause for clause, value in filters.items() if value is not None]
    values: list[object] = [
        storable(v) if isinstance(v, str) else v for v in filters.values() if v is not None
    ]
    if query.state:
        clauses.append(f"state IN ({', '.join('?' * len(query.state))})")
        values += query.state
    for term in storable(query.text).replace("\0", " ").split()[:_MOST_TERMS]:
        # The index splits text at spaces and signs, so the goal is also searched as it stands.
        clauses.append("(id IN (SELECT delegation FROM words WHERE words MATCH ?) OR instr(goal, ?))")
        values += ['"' + term.replace('"', '""') + '"*', term]
    rows = db.execute(
        f"SELECT {_COLUMNS}, {_IS_ANSWER} FROM delegations WHERE {' AND '.join(clauses) or 1}"
        " ORDER BY opened DESC LIMIT ? OFFSET ?",
        [*values, query.limit, query.offset],
    )
    found = (Summary(*row) for row in rows)
    return [
        row._replace(
            tags=_listed(row.tags),
            providers=_listed(row.providers),
            undone=bool(row.undone),
            is_answer=bool(row.is_answer),
        )
        for row in found
    ]


def _listed(stored: object) -> tuple[str, ...]:
    return tuple(json.loads(str(stored)))


def oldest_under_way(db: Database, git_dir: str, limit: int) -> list[str]:
    query = "SELECT id FROM delegations WHERE state IN ('queued', 'running') AND git_dir = ? ORDER BY opened"
    return [row[0] for row in db.execute(f"{query} LIMIT ?", (git_dir, limit))]


def last_rest(db: Database, git_dir: str) -> float:
    """When a delegation of this repository was last opened, or came to rest."""
    query = "SELECT max(updated_at) FROM delegations WHERE git_dir = ? AND state != 'running'"
    return float(db.execute(query, (git_dir,)).fetchone()[0] or 0)


def newest_by_repository(db: Database) -> dict[str, str]:
    newest = "SELECT max(opened) FROM delegations GROUP BY git_dir"
    return dict(db.execute(f"SELECT git_dir, id FROM delegations WHERE opened IN ({newest}) ORDER BY opened"))


def starting_with(db: Database, prefix: str) -> list[str]:
    """The delegations whose id starts so, or else those that made a commit whose id does."""
    for column, table in (("id", "delegations"), ("delegation", "commits")):
        sql = f"SELECT DISTINCT {column} FROM {table} WHERE id >= ? AND id < ? LIMIT 6"
        if rows := db.execute(sql, (prefix, prefix + "~")).fetchall():
            return [row[0] for row in rows]
    return []
