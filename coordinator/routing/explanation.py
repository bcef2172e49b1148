"""Why the router would choose what it does. `twokey router explain` and the TUI show the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ...domain.dial import Dial
from ...domain.errors import UserError
from ...domain.project import load_project
from ...domain.record import OVERALL, Record, is_tag
from ...domain.route import Choice
from ...domain.settings import Config
from ...domain.text import dollars, some
from ...router import reasons
from ...store.store import Store
from ...workspace.repo import Repo
from .choosing import Need, Ranked, Routing
from .gate_trust import Misses
from .outlook import Outlook, outlooks

EXPLANATION_COLUMNS = ("Route", "Chance", "Cost", "Time", "Worth", "Record")


@dataclass(frozen=True)
class Explanation:
    need: Need
    choice: Choice
    escalation: tuple[Choice, ...]
    """What would run next, if each attempt before it failed."""
    rows: tuple[Ranked, ...]
    records: tuple[Record, ...]
    """One for each row."""
    stake_usd: float
    dial: Dial
    outlooks: tuple[Outlook, ...]
    misses: Misses

    @property
    def summary(self) -> list[tuple[str, str]]:
        """Labels and their lines."""
        choice, record = self.choice, self.records[0]
        evidence = [
            f"{counts.passed:,} of {counts.tried:,} {reasons.topic_words(topic)}"
            for topic, counts in sorted(record.topics.items(), key=lambda item: not is_tag(item[0]))
            if counts.tried
        ]
        return [
            ("Choice", choice.route.label),
            ("Why", choice.reason),
            ("Evidence", "passed " + ", ".join(evidence) if evidence else "none yet; list prices stand in"),
            ("Runner-up", choice.runner_up.label if choice.runner_up else "none"),
            (
                "If it fails",
                ", then ".join(_in_turn(self.escalation)) or "no attempt is left",
            ),
            *((_point_name(point, self.dial), point.words) for point in self.outlooks),
        ]

    @property
    def notes(self) -> list[str]:
        """Why some routes are out, or trusted less."""
        causes: dict[str, list[str]] = {}
        for row in self.rows:
            ruled_out = (
                "on request only" if row.score.option.on_request else "ruled out by a fixed field or a pin"
            )
            cause = row.score.held_back if row.eligible else ruled_out
            if cause := row.obstacle or cause:
                causes.setdefault(cause.rstrip("."), []).append(row.route.label)
        notes = [f"{some(labels, 2)}: {cause}." for cause, labels in causes.items()]
        if self.misses.share:
            notes.append(f"A cheap first attempt is trusted less here: {self.misses.why}.")
        return notes

    @property
    def key(self) -> str:
        return (
            f"Chance is that of one attempt. Worth is chance × {dollars(self.stake_usd)} at stake − cost, "
            "with some benefit of the doubt for a short record."
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "tags": list(self.need.tags),
            "choice": _choice_json(self.choice),
            "runner_up": self.choice.runner_up and self.choice.runner_up.model_dump(),
            "escalation": [_choice_json(choice) for choice in self.escalation],
            "stake_usd": round(self.stake_usd, 4),
            "routing": self.dial,
            "gate_misses": round(self.misses.share, 4),
            "dial": [point.as_json() for point in self.outlooks],
            "routes": [_row_json(row, record) for row, record in zip(self.rows, self.records, strict=True)],
        }


def need_in(folder: Path, config: Config) -> Need:
    """For a lane's first attempt in the repository that holds `folder`, if one does."""
    need = Need(attempts_left=config.attempts_at())
    try:
        repo = Repo.discover(folder)
    except UserError:
        return need
    return replace(need, git_dir=str(repo.git_dir), preferred_provider=load_project(repo.root).provider)


def explain(store: Store, config: Config, need: Need, attempts: int | None = None) -> Explanation:
    """`attempts` is a number that the user has fixed."""
    routing = Routing(store, config, need)
    choice = routing.choice()
    escalation = tuple(routing.choice(later) for later, _ in routing.ladder(routing.need))[1:]
    rows = tuple(routing.ranked())
    records = tuple(routing.record(row.score.option) for row in rows)
    points = tuple(outlooks(routing, routing.need, attempts))
    dial = need.dial or config.routing
    return Explanation(
        routing.need,
        choice,
        escalation,
        rows,
        records,
        routing.stake_usd(),
        dial,
        points,
        routing.misses,
    )


def _in_turn(choices: Iterable[Choice]) -> Iterator[str]:
    for label, same in groupby(each.route.label for each in choices):
        times = len(list(same))
        yield f"{label}, up to {times} times" if times > 1 else label


def _point_name(point: Outlook, chosen: Dial) -> str:
    return f"{'●' if point.dial == chosen else '○'} {point.dial}"


def cells(row: Ranked) -> tuple[str, ...]:
    """Under `EXPLANATION_COLUMNS`."""
    return (
        row.route.label,
        f"{row.chance:.0%}",
        row.cost,
        reasons.duration_words(row.score.cost.seconds) if row.timed else "–",
        f"{row.score.worth_usd:+.2f}" if row.eligible and not row.score.held_back else "out",
        row.record,
    )


def _choice_json(choice: Choice) -> dict[str, Any]:
    return {**choice.route.model_dump(), **choice.model_dump(exclude={"route", "runner_up"})}


def _row_json(row: Ranked, record: Record) -> dict[str, Any]:
    def counts(topic: str) -> dict[str, int]:
        found = record.topics.get(topic)
        return {"passes": found.passed if found else 0, "tries": found.tried if found else 0}

    return {
        **row.route.model_dump(),
        "eligible": row.eligible,
        "unavailable": row.obstacle or None,
        "held_back": row.score.held_back or None,
        "chance": round(row.chance, 4),
        "expected_cost_usd": row.expected_cost_usd,
        "expected_seconds": round(row.score.cost.seconds, 1) if row.timed else None,
        "worth_usd": round(row.score.worth_usd, 4),
        **counts(OVERALL),
        "by_tag": {topic: counts(topic) for topic in record.topics if is_tag(topic)},
    }
