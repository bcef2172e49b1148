"""Where a drafting or a hardening stands: which step is next, and each stage's status."""

from typing import NamedTuple

from ...domain.delegation import Delegation
from ...domain.lane import Attempt
from ...domain.planning import BLOCKED, UNUSABLE, Planning, Status, Step
from .findings import failed_probes
from .steps import HARDENING, STAGES, USERS_STAGES, Part, parts_of

_GIVEN_UP = (BLOCKED, UNUSABLE)
_TELLING_FIRST: tuple[Status, ...] = (BLOCKED, UNUSABLE, "rejected", "in_progress", "stale")


class Standing(NamedTuple):
    stage: str
    status: Status
    agent_mode: str
    parts: list[Part]

    @property
    def note(self) -> str:
        """The name of its file in the bundle."""
        return f"{10 * (list(STAGES).index(self.stage) + 1)}-{self.stage.lower()}-{STAGES[self.stage]}.md"


def next_parts(d: Delegation) -> list[Part]:
    """The helpers, which run together, or else one step. Empty when all is done."""
    left = [part for part in parts_of(d) if d.planned.step(part.name).status != "complete"]
    helpers = [part for part in left if part.optional and d.planned.step(part.name).status not in _GIVEN_UP]
    return helpers or [part for part in left if not part.optional][:1]


def track(d: Delegation) -> list[Standing]:
    return [_standing(d.planned, stage, [p for p in parts_of(d) if p.stage == stage]) for stage in STAGES]


def _standing(planning: Planning, stage: str, parts: list[Part]) -> Standing:
    statuses = {planning.step(part.name).status for part in parts if not part.optional}
    helping = any(part.optional and planning.step(part.name).status == "in_progress" for part in parts)
    status = next((each for each in _TELLING_FIRST if each in statuses), None)
    status = status or ("in_progress" if helping or len(statuses) > 1 else statuses.pop())
    if stage == "F" and is_held_by_probes(planning):
        status = "rejected"
    mode = "independent" if parts[-1].independent else "parent"
    return Standing(stage, status, "blocked" if status == BLOCKED else mode, parts)


def is_held_by_probes(planning: Planning) -> bool:
    return bool(failed_probes(planning)) and planning.step("compile").status != "complete"


def is_held(planning: Planning) -> bool:
    """J found the plan ready, but a failed probe or a contradiction was open."""
    compiled = planning.step("compile")
    reviewed = planning.step("readiness").status == "complete"
    return reviewed and compiled.status == "rejected" and compiled.product.code_ready


def reopened_steps(planning: Planning, stage: str) -> list[Step]:
    """The steps of that stage, pending again, and all later ones that were complete, now stale."""
    return [
        step.but(status="pending" if part.stage == stage else "stale")
        for part in HARDENING
        if part.stage >= stage and not part.optional
        if (step := planning.step(part.name)).status == "complete"
    ]


def awaits_revision(planning: Planning) -> bool:
    """H has sent a light hardening back to a stage for which only the user's plan can stand."""
    pending = (
        part.stage for part in HARDENING if planning.step(part.name).status == "pending" and not part.optional
    )
    stage = planning.reopenings[-1].stage if planning.reopenings else None
    return planning.commission.light and stage in USERS_STAGES and stage in pending


def attempts_of(d: Delegation, name: str) -> tuple[Attempt, ...]:
    return next((lane.attempts for lane in d.lanes if lane.name == name), ())


def author(d: Delegation, step: Step) -> Attempt | None:
    """The attempt that gave a step's product, or else the latest at it."""
    attempts = attempts_of(d, step.name)
    return attempts[step.attempt - 1] if step.attempt else attempts[-1] if attempts else None


def parent_provider(d: Delegation) -> str | None:
    runs = [run for part in parts_of(d) if not part.independent for run in attempts_of(d, part.name)]
    latest = max(runs, key=lambda run: run.started_at, default=None)
    return latest.route.provider if latest else d.planned.commission.parent_provider
