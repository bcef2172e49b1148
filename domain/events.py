"""The events of a delegation: the stored truth. A released event's fields never change meaning.

A new field needs a default; any other change needs a new `version` and an upgrade in `read_event`.
"""

from typing import Any, ClassVar, Literal, NamedTuple

from .activity import Usage
from .attempt import Handback, Result, SandboxLevel
from .base import Model
from .brief import Brief
from .candidate import Candidate, Landing
from .lines import LineEvidence
from .plan import Lane, Plan
from .planning import Commission, Exchange, Question, Reopening, Step, Weight
from .requests import Request
from .route import Choice, Wish
from .terms import Proposal, Terms
from .verdict import GateStep, Judgement

Why = Literal[
    "first", "gap", "feedback", "answer", "fallback", "resume", "rejudge", "carry", "conflict", "follow"
]
"""Why a lane is queued. `rejudge` and `carry` need no child: the work is there, and is judged again."""
Ending = Literal["committed", "applied", "completed", "discarded", "cancelled"]

EVENT_TYPES: dict[str, type["Event"]] = {}


class Event(Model):
    type: ClassVar[str]
    version: ClassVar[int] = 1

    def __init_subclass__(cls, name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name:
            cls.type = name
            EVENT_TYPES[name] = cls


class LaneEvent(Event):
    lane: str


class Entry(NamedTuple):
    """An event in the log."""

    seq: int
    delegation: str
    at: float
    event: Event


def read_event(name: str, body: str) -> Event:
    return EVENT_TYPES[name].model_validate_json(body)


class Opened(Event, name="opened"):
    proposal: Proposal


class Moved(Event, name="moved"):
    """The repository was moved or renamed, and has been found here."""

    repo: str
    git_dir: str


class RunnerStarted(Event, name="runner_started"):
    pid: int


class Rested(Event, name="rested"):
    """The runner has left, since only a person can move things on."""

    probes_lock: str | None = None
    """Names the lock that it holds while it goes on with the line probes."""


class Interrupted(Event, name="interrupted"):
    reason: str = ""


class Closed(Event, name="closed"):
    state: Ending


class Reopened(Event, name="reopened"):
    """The user has resumed a delegation that was interrupted, cancelled or discarded."""


class Requested(Event, name="requested"):
    request: Request


class Settled(Event, name="settled"):
    request: int
    """The `seq` of its `requested` event."""
    ok: bool
    message: str = ""
    misuse: bool = False
    """It was refused as bad input, not for the way that things stand."""


class PlanRevised(Event, name="plan_revised"):
    plan: Plan


class Rebased(Event, name="rebased"):
    """Later attempts start from this commit, to which the target branch has moved."""

    base: str
    stacked: bool = False
    """It is instead the newer result of the delegation that this one is stacked on."""


class TermsChanged(Event, name="terms_changed"):
    terms: Terms


class LaneAdded(Event, name="lane_added"):
    """A drafting or hardening stage's own lane."""

    spec: Lane


class LaneQueued(LaneEvent, name="lane_queued"):
    why: Why
    message: str = ""
    fresh: bool = False
    wish: Wish | None = None
    """For this attempt only: a listed fallback."""
    amended: Candidate | None = None
    """What the user had made of the lane's work. It goes on from that."""


class LaneRerouted(LaneEvent, name="lane_rerouted"):
    wish: Wish
    by_caller: bool = False


class LaneStopped(LaneEvent, name="lane_stopped"):
    """A lane left the queue without an attempt."""

    reason: str
    cancelled: bool = False
    obstacle: Judgement | None = None
    """Why the gate could judge no work at all."""


class LaneCarried(LaneEvent, name="lane_carried"):
    """A lane's work was merged onto a new base without a conflict, and judged there."""

    base: str
    built_on: dict[str, str]
    handback: Handback
    judgement: Judgement


class LaneTrusted(LaneEvent, name="lane_trusted"):
    """The user lets later lanes start from this tree, although the gate has doubts about it."""

    tree: str


class LaneDropped(LaneEvent, name="lane_dropped"):
    pass


class AttemptStarted(LaneEvent, name="attempt_started"):
    choice: Choice
    brief: Brief
    base: str
    start: str | None = None
    built_on: dict[str, str] = {}
    """The tree of each earlier lane whose work is in `base`."""
    conflicts: tuple[str, ...] = ()
    """The files of `start` that did not merge onto `base`."""


class AttemptPlaced(LaneEvent, name="attempt_placed"):
    checkout: str
    sandbox: SandboxLevel | None = None
    worker: str | None = None


class SessionOpened(LaneEvent, name="session_opened"):
    token: str


class Spent(LaneEvent, name="spent"):
    usage: Usage


class Stalled(LaneEvent, name="stalled"):
    stalled: bool = True


class Steered(LaneEvent, name="steered"):
    text: str


class HandedBack(LaneEvent, name="handed_back"):
    handback: Handback


class AttemptEnded(LaneEvent, name="attempt_ended"):
    result: Result
    suspended_s: float = 0
    """For how much of it twokey was suspended, or the machine slept."""


class Rejudged(LaneEvent, name="rejudged"):
    judgement: Judgement


class GateStepped(Event, name="gate_stepped"):
    lane: str | None
    """None for the candidate."""
    step: GateStep


class BaseFailing(Event, name="base_failing"):
    tests: tuple[str, ...]


class LanesSelected(Event, name="lanes_selected"):
    lanes: tuple[str, ...]


class CandidateFormed(Event, name="candidate_formed"):
    candidate: Candidate
    for_landing: bool = False
    """A moved branch or a commit hook made it out of one that had consent."""


class CandidateJudged(Event, name="candidate_judged"):
    judgement: Judgement


class LinesProbed(Event, name="lines_probed"):
    """What the probes have shown so far about the candidate's lines. It never changes the verdict."""

    tree: str
    lines: LineEvidence


class CombineFailed(Event, name="combine_failed"):
    """The lanes give no tree at all."""

    message: str
    lanes: tuple[str, ...] = ()


class LandingStarted(Event, name="landing_started"):
    landing: Landing


class LandingAbandoned(Event, name="landing_abandoned"):
    reason: str


class Landed(Event, name="landed"):
    landing: Landing


class Published(Event, name="published"):
    pushed_to: str
    url: str | None = None


class PlanningEvent(Event):
    """Of a drafting or a hardening."""


class StepRecorded(PlanningEvent, name="step_recorded"):
    step: Step


class StageReopened(PlanningEvent, name="stage_reopened"):
    reopening: Reopening


class UserAsked(PlanningEvent, name="user_asked"):
    question: Question


class UserAnswered(PlanningEvent, name="user_answered"):
    exchange: Exchange


class FindingWeighed(PlanningEvent, name="finding_weighed"):
    finding: str
    weight: Weight


class Recommissioned(PlanningEvent, name="recommissioned"):
    commission: Commission


class Halted(PlanningEvent, name="halted"):
    reason: str
