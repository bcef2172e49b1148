"""Drafting and hardening: what the user asked for, and what each step has produced."""

from typing import Literal

from pydantic import Field

from .base import Model
from .delta import Delta
from .plan import Plan
from .route import Wish

Status = Literal[
    "pending",
    "in_progress",
    "complete",
    "rejected",
    "stale",
    "blocked_by_agent_unavailable",
    "unusable_reply",
]
Readiness = Literal["approved", "approved_with_conditions", "rejected"]
Weight = Literal["open", "accepted", "dismissed"]

BLOCKED: Status = "blocked_by_agent_unavailable"
UNUSABLE: Status = "unusable_reply"
"""The agent ran, and none of its replies could be used."""


class Commission(Model):
    """How the user wants a plan drafted or hardened."""

    from_plan: bool = False
    """The proposal's plan is the user's own, and not only a goal."""
    light: bool = False
    helpers: tuple[str, ...] = ()
    planner: Wish = Wish()
    critics: Wish = Wish()
    parent_provider: str | None = None
    """Of the agent that wrote the user's plan, until a planner has run."""
    attended: bool = True
    """Someone will answer questions and approve the reframed request."""
    run_probes: bool = False
    """The user has approved, unseen, whatever commands the planner proposes."""
    rounds: int = 2
    """How often a rejection may reopen a stage without the user."""
    likely_checks: tuple[str, ...] = ()
    revises: str | None = None
    """The delegation whose plan is to be revised."""
    lanes: tuple[str, ...] = ()
    """Those of its lanes that object."""
    objection: str = ""
    hands_on_all: bool = False
    """The plan gets the request's own text, requirements and rulings. A stored one without keeps its plan."""


class Reference(Model):
    text: str
    problem: str = ""
    """Empty when it resolves."""
    meant: str = ""
    """The whole path, where the text gives only its end."""


class Option(Model):
    name: str
    summary: str
    kept: bool = False


class Requirement(Model):
    text: str
    verify: str


class Closure(Model):
    dependency: str
    resolution: str


class Ruling(Model):
    """What the planner made of a finding."""

    label: str
    accepted: bool
    text: str = ""
    """What now holds. Reviewers and the coder read it, but never `reason`."""
    reason: str = ""


class ProbeAnswer(Model):
    """H's word on why the plan stands although a probe failed."""

    label: str
    text: str


class Probe(Model):
    assumption: str
    run: str | None = None
    """None for a look at the repository's files."""
    approved: bool | None = None
    timeout_s: float | None = None
    result: Literal["passed", "failed", "not_run"] | None = None
    detail: str = ""


class Defence(Model):
    """Blue's answer to one of red's findings."""

    attack: str
    text: str
    is_rule: bool
    """Otherwise it is a residual risk."""


class Product(Model):
    """A step's checked reply. Each step fills its own fields."""

    questions: tuple[str, ...] = ()
    plan: Plan | None = None
    request: str = ""
    non_goals: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()
    reasoning: str = ""
    requirements: tuple[Requirement, ...] = ()
    split: tuple[str, ...] = ()
    closures: tuple[Closure, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    probes: tuple[Probe, ...] = ()
    delta: Delta | None = None
    references: tuple[Reference, ...] = ()
    defences: tuple[Defence, ...] = ()
    verdict: Readiness | None = None
    conditions: tuple[str, ...] = ()
    reopen: str | None = None
    probe_answers: tuple[ProbeAnswer, ...] = ()
    code_ready: bool = False
    """J's opinion. An open contradiction or a failed probe still holds the plan back."""
    order: tuple[str, ...] = ()
    verification: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Step(Model):
    """One agent's part of a stage. Its lane has the same name."""

    name: str
    status: Status = "pending"
    round: int = 1
    shown: tuple[str, ...] = ()
    """The material that went into its brief."""
    attempt: int | None = None
    """The attempt of its lane that gave the product; None when no agent did."""
    product: Product = Field(default_factory=Product)
    message: str = ""


class Question(Model):
    kind: Literal["questions", "request", "probes"]
    step: str
    items: tuple[str, ...]


class Exchange(Model):
    question: Question
    answer: str


class Reopening(Model):
    stage: str
    by: str
    reasons: tuple[str, ...] = ()


class Planning(Model):
    commission: Commission
    steps: dict[str, Step] = {}
    past: tuple[Step, ...] = ()
    """Steps whose product a later run has replaced."""
    reopenings: tuple[Reopening, ...] = ()
    waiting: Question | None = None
    exchanges: tuple[Exchange, ...] = ()
    weights: dict[str, Weight] = {}
    """The user's decision on each finding, by its id."""
    halt: str | None = None
    """Why it can't go on by itself."""

    def step(self, name: str) -> Step:
        return self.steps.get(name) or Step(name=name)

    def product(self, name: str) -> Product:
        """Empty unless the step is complete, so that nothing builds on stale work."""
        step = self.step(name)
        return step.product if step.status == "complete" else Product()

    def with_step(self, step: Step) -> "Planning":
        old = self.step(step.name)
        replaced = old.attempt is not None and old.attempt != step.attempt
        past = (*self.past, old) if replaced else self.past
        return self.but(steps={**self.steps, step.name: step}, past=past)
