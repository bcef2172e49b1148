"""An attempt as a function of data: the order that goes in and the result that comes out."""

from typing import Any, Literal

from .activity import Fault
from .base import Model
from .brief import Brief
from .change import FileChange
from .claim import Claim
from .route import Route
from .verdict import Criteria, Finding, Judgement, Verdict

Stopped = Literal[
    "objected", "gave_up", "asked", "provider_failed", "timed_out", "over_budget", "cancelled", "interrupted"
]
Outcome = Verdict | Stopped
SandboxLevel = Literal["bubblewrap", "landlock", "guard"]


class Order(Model):
    delegation: str
    lane: str
    number: int
    """From 1, over all of the lane's attempts."""
    route: Route
    brief: Brief
    criteria: Criteria
    start: str | None = None
    """The snapshot to continue from; None starts from the base."""
    built_on: dict[str, str] = {}
    """The tree of each earlier lane whose work is in the base."""
    conflicts: tuple[str, ...] = ()
    """The files of `start` that did not merge onto the base."""
    accounted_for: tuple[str, ...] = ()
    """Files that an earlier round has owned up to, or that the user changed. This claim may omit them."""
    session: str | None = None
    checkout: str | None = None
    """The folder of the attempt that this continues. Some agents tie a conversation to it."""
    finished: bool = False
    """The child had already handed `start` back, with `claim`, so only the gate remains."""
    claim: Claim | None = None
    findings: tuple[Finding, ...] = ()
    timeout_s: float = 1200
    has_fallback: bool = True
    """Another route would take over if this one failed at its start."""
    reviewers: tuple[Route, ...] | None = None
    """Routes to ask for a second opinion, in order; None when none is wanted."""
    review_brief: Brief | None = None


class Handback(Model):
    """What was there when the child stopped."""

    tree: str
    files: tuple[FileChange, ...] = ()
    claim: Claim | None = None
    answer: str = ""
    """The child's last message."""
    reply: dict[str, Any] | None = None
    """The JSON reply of a role that gives no claim."""
    records: dict[str, str | None] = {}
    """The text of each evidence record that the claim names; None for one that is missing."""
    accounted_for: tuple[str, ...] = ()
    """As in the order."""
    findings: tuple[Finding, ...] = ()
    """What only the attempt could see, such as a commit by the child."""
    finished: bool = True
    """False for work that was cut short, or that the child doesn't offer as done."""


class Result(Model):
    outcome: Outcome
    judgement: Judgement | None = None
    fault: Fault | None = None
    acted: bool = True
    """False for a startup failure: the child ran no tool and changed nothing."""
    detail: str = ""
