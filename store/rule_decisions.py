"""The kinds of gap that each repository's delegations have had, and the user's decisions on them."""

from typing import Literal, NamedTuple

from sqlite_utils import Database

from ..domain.delegation import Delegation
from ..domain.events import AttemptEnded, Entry, Moved
from ..domain.text import one_line, storable

Decision = Literal["adopted", "dismissed"]


class Gaps(NamedTuple):
    """One kind of gap in one repository."""

    kind: str
    delegations: int
    latest: str
    """The delegation that `example` is from."""
    example: str
    decision: Decision | None
    text: str | None
    """The rule as the user decided on it."""


def create(db: Database) -> None:
    db.execute(
        """CREATE TABLE IF NOT EXISTS rule_gaps (git_dir TEXT, kind TEXT, delegation TEXT, example TEXT,
        seq INTEGER, PRIMARY KEY (git_dir, kind, delegation)) WITHOUT ROWID"""
    )
    db.execute(
        """CREATE TABLE IF NOT EXISTS rule_decisions (git_dir TEXT, kind TEXT, decision TEXT, text TEXT,
        PRIMARY KEY (git_dir, kind)) WITHOUT ROWID"""
    )


def project(db: Database, before: Delegation | None, after: Delegation, entry: Entry) -> None:
    event = entry.event
    if before and isinstance(event, Moved):
        for table in ("rule_gaps", "rule_decisions"):
            places = (storable(event.git_dir), storable(before.proposal.git_dir))
            db.execute(f"UPDATE OR REPLACE {table} SET git_dir = ? WHERE git_dir = ?", places)
    if not isinstance(event, AttemptEnded) or after.proposal.kind != "work":
        return
    judgement, attempt = event.result.judgement, after.lane(event.lane).last
    # A rule is for agents, and `unverified` is never their doing.
    if judgement is None or judgement.verdict == "unverified" or (attempt and attempt.by_hand):
        return
    for finding in reversed(judgement.findings):
        if finding.blames_agent:
            example = one_line(finding.message.partition("\n")[0], 200)
            db.execute(
                "INSERT OR REPLACE INTO rule_gaps VALUES (?, ?, ?, ?, ?)",
                (storable(after.proposal.git_dir), finding.kind, after.id, example, entry.seq),
            )


def gaps(db: Database, git_dir: str) -> list[Gaps]:
    """The most frequent first."""
    # SQLite takes the bare columns from the row that holds the maximum.
    rows = db.execute(
        """SELECT kind, COUNT(*), delegation, example, decision, text, MAX(seq)
        FROM rule_gaps LEFT JOIN rule_decisions USING (git_dir, kind)
        WHERE git_dir = ? GROUP BY kind ORDER BY COUNT(*) DESC, kind""",
        (storable(git_dir),),
    )
    return [Gaps(*row[:-1]) for row in rows]


def adopted(db: Database, git_dir: str) -> list[str]:
    query = "SELECT text FROM rule_decisions WHERE git_dir = ? AND decision = 'adopted' ORDER BY kind"
    return [text for (text,) in db.execute(query, (storable(git_dir),))]


def decide(db: Database, git_dir: str, kind: str, decision: Decision, text: str) -> None:
    row = (storable(git_dir), kind, decision, storable(text))
    db.execute("INSERT OR REPLACE INTO rule_decisions VALUES (?, ?, ?, ?)", row)
