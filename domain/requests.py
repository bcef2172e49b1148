"""What a client can ask of a delegation's runner."""

from typing import Annotated, Literal

from pydantic import Field

from .activity import Usage
from .base import Model
from .plan import Check, Plan
from .planning import Commission, Question, Weight
from .route import Wish


class Comment(Model):
    path: str
    line: int | None = None
    quote: str = ""
    text: str


class Accept(Model):
    """Consent to the change that `tree` holds."""

    do: Literal["accept"] = "accept"
    tree: str
    message: str | None = None
    reviewed: bool = False
    override: str | None = None
    branch: str | None = None
    apply: bool = False
    push: bool = False
    pr: bool = False
    if_verified: bool = False
    """Given while the gate still runs: commit `tree` if, and only if, it ends verified."""
    hook_edits: bool = False
    """It also covers what the commit hooks then do to the same files."""
    unopened: tuple[str, ...] = ()
    """The files that the user had not looked at, for the record."""


class Select(Model):
    """Make the candidate from these lanes only; none means all again. Also picks a best-of winner."""

    do: Literal["select"] = "select"
    lanes: tuple[str, ...] = ()


class Amend(Model):
    """Make `tree` the candidate, once verified: a subset of tree `of`, or the parent's patch of it."""

    do: Literal["amend"] = "amend"
    tree: str
    of: str
    how: Literal["subset", "patch"]


class Requeue(Model):
    """Send lanes back. With no lane: those that need the user, or else all."""

    do: Literal["requeue"] = "requeue"
    lane: str | None = None
    feedback: str = ""
    comments: tuple[Comment, ...] = ()
    fresh: bool = False
    wish: Wish | None = None
    by_caller: bool = False
    """An agent asks, over MCP, so `wish` is its choice and not the user's."""
    budget_usd: float | None = None
    to_lanes: dict[str, str] = {}
    """Feedback for single lanes, which are then the ones that go."""
    plan: Plan | None = None
    """A revised plan. Lanes that it changes or adds are sent too, and those it leaves out are dropped."""


class Recheck(Model):
    """Judge the same work again with today's `twokey.toml`, and with these checks if there are any."""

    do: Literal["recheck"] = "recheck"
    checks: tuple[Check, ...] = ()


class Update(Model):
    """Bring the result to its branch's tip. A conflict goes back to the child."""

    do: Literal["update"] = "update"


class Follow(Model):
    """Have the child mend what has landed, on top of the branch of its pull request."""

    do: Literal["follow"] = "follow"
    feedback: str


class Reroute(Model):
    """Fix route fields for a lane's later attempts."""

    do: Literal["reroute"] = "reroute"
    lane: str
    wish: Wish


class Steer(Model):
    """Redirect a running child, or answer its question, granting it further `scope`."""

    do: Literal["steer"] = "steer"
    lane: str | None = None
    text: str
    scope: tuple[str, ...] = ()


class Allow(Model):
    """Widen a lane's scope and judge its work again."""

    do: Literal["allow"] = "allow"
    lane: str
    paths: tuple[str, ...]


class MarkKnown(Model):
    """Treat these failing tests as known, and judge again."""

    do: Literal["mark_known"] = "mark_known"
    tests: tuple[str, ...]


class TakeOver(Model):
    """Open a folder in which the user does this lane by hand. `HandIn` or `Resume` hands it in."""

    do: Literal["take_over"] = "take_over"
    lane: str


class HandIn(Model):
    """Put the files of a lane that the user has taken over before the gate."""

    do: Literal["hand_in"] = "hand_in"
    lane: str
    usage: Usage = Usage()
    """What an agent spent while the user talked to it there."""


class Cancel(Model):
    do: Literal["cancel"] = "cancel"
    lane: str | None = None


class Reject(Model):
    """Discard the delegation, or drop one lane. The work stays recoverable."""

    do: Literal["reject"] = "reject"
    lane: str | None = None


class Resume(Model):
    do: Literal["resume"] = "resume"
    budget_usd: float | None = None


class Undo(Model):
    do: Literal["undo"] = "undo"


class Answer(Model):
    """To a planner's question. No text approves a reframed request, or leaves a question to the planner."""

    do: Literal["answer"] = "answer"
    to: Question | None = None
    text: str = ""
    commands: tuple[str, ...] = ()
    """The probes that may run."""


class Weigh(Model):
    """Accept or dismiss an independent agent's finding."""

    do: Literal["weigh"] = "weigh"
    finding: str
    weight: Weight


class GoOn(Model):
    """Resume a drafting or a hardening, on the terms of the command that was given again."""

    do: Literal["go_on"] = "go_on"
    commission: Commission
    budget_usd: float | None = None
    timeout_s: float | None = None
    attempts: int | None = None


Request = Annotated[
    Accept
    | Select
    | Amend
    | Requeue
    | Recheck
    | Update
    | Follow
    | HandIn
    | Reroute
    | Steer
    | Allow
    | MarkKnown
    | TakeOver
    | Cancel
    | Reject
    | Resume
    | Undo
    | Answer
    | Weigh
    | GoOn,
    Field(discriminator="do"),
]
