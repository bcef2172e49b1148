"""The state of a delegation, as the fold builds it."""

from typing import Literal

from .activity import total_cost
from .base import Model, nearest
from .candidate import Candidate, Landing
from .errors import UserError
from .events import CombineFailed, Ending, Published, Settled
from .lane import LaneState, Progress
from .lines import LineEvidence
from .plan import Plan
from .planning import Planning
from .requests import Accept, Request
from .terms import Proposal, Terms
from .verdict import WORST_FIRST, Finding, Verdict, worst

State = Literal["queued", "running", "awaiting_consent", "needs_attention", "interrupted"] | Ending


class Ask(Model):
    """A request, and the runner's answer once there is one."""

    seq: int
    at: float
    request: Request
    settled: Settled | None = None


class Delegation(Model):
    id: str
    seq: int
    """The last event that was folded in."""
    created_at: float
    updated_at: float
    proposal: Proposal
    plan: Plan
    terms: Terms
    base: str
    """What new attempts start from. It moves on when some lanes land."""
    stacked_on: str | None = None
    """The delegation whose result is in `base`, until this one is moved onto a real commit."""
    lanes: tuple[LaneState, ...] = ()
    selected: tuple[str, ...] = ()
    candidate: Candidate | None = None
    consented: Candidate | None = None
    """The one that had consent, if `candidate` is what landing made of it."""
    progress: tuple[Progress, ...] = ()
    combine_failure: CombineFailed | None = None
    base_failures: tuple[str, ...] = ()
    asks: tuple[Ask, ...] = ()
    driven: bool = False
    """A runner has started and not yet left. If its lock is free, it has died."""
    runner_pid: int | None = None
    probes_lock: str | None = None
    """Set while the runner that has just left may still be probing lines."""
    started: bool = False
    interruption: str | None = None
    landing: Landing | None = None
    """A landing that has begun and not ended."""
    landings: tuple[Landing, ...] = ()
    landed: Candidate | None = None
    """The candidate of the newest landing."""
    published: Published | None = None
    ending: Ending | None = None
    planning: Planning | None = None
    """None for work."""

    @property
    def planned(self) -> Planning:
        """For code that only a draft or a hardening reaches."""
        assert self.planning
        return self.planning

    def lane(self, name: str) -> LaneState:
        for lane in self.lanes:
            if lane.name == name:
                return lane
        raise UserError(f"There is no lane {name!r}. {nearest(name, [lane.name for lane in self.lanes])}")

    def named(self, name: str) -> tuple[LaneState, ...]:
        """A lane, or all the contenders of a best-of lane."""
        return tuple(lane for lane in self.lanes if lane.spec.name == name) or (self.lane(name),)

    def meant(self, name: str) -> LaneState:
        """A best-of lane's own name stands for the contender that landed, or else the one that leads."""
        named = self.named(name)
        best = (*(lane for lane in named if lane.status == "landed"), *self.leading)
        return next((lane for lane in best if lane in named), named[0])

    @property
    def pending(self) -> tuple[Ask, ...]:
        return tuple(ask for ask in self.asks if ask.settled is None)

    @property
    def standing_consent(self) -> Accept | None:
        """Consent that waits for the gate."""
        requests = (ask.request for ask in self.pending)
        return next((r for r in requests if isinstance(r, Accept) and r.if_verified), None)

    @property
    def leading(self) -> tuple[LaneState, ...]:
        """The open lanes, with only the picked or the best contender of each best-of lane."""
        groups: dict[str, list[LaneState]] = {}
        for lane in self.lanes:
            if lane.open:
                groups.setdefault(lane.spec.name, []).append(lane)
        return tuple(
            group[0] if len(group) == 1 else max(group, key=self._merit) for group in groups.values()
        )

    def _merit(self, lane: LaneState) -> tuple[bool, int, int, int, int, float]:
        usable = lane.verdict not in (None, "rejected")
        return (
            lane.name in self.selected,
            # Only a contender that was sent back has heard what the user asked for since.
            sum(each.ticket.why == "feedback" for each in lane.attempts) if usable else 0,
            WORST_FIRST.index(lane.verdict) if lane.verdict else -1,
            -sum(finding.level != "note" for finding in lane.findings),
            -sum(file.added + file.removed for file in lane.files),
            -(lane.usage.cost_usd or 0),
        )

    @property
    def required(self) -> tuple[LaneState, ...]:
        """The lanes that the result waits for: those selected, or else all that are not optional."""
        leading = self.leading
        if self.selected:
            return tuple(lane for lane in leading if lane.name in self.selected)
        wanted = {lane.spec.name for lane in leading if not lane.spec.optional}
        if self.plan.is_ordered:
            needs = self.plan.needs
            wanted.update(*(needs.get(name, ()) for name in list(wanted)))
        return (
            tuple(lane for lane in leading if lane.spec.name in wanted)
            or tuple(lane for lane in leading if self.landings and lane.is_ready)
            or leading
        )

    def earlier(self, lane: LaneState) -> tuple[LaneState, ...]:
        """The lanes that this one starts from and that have not landed, in their order."""
        if not lane.spec.after:
            return ()
        leading = {each.spec.name: each for each in self.leading}
        return tuple(leading[name] for name in self.plan.before(lane.spec.name) if name in leading)

    @property
    def holding_up(self) -> tuple[LaneState, ...]:
        """The lanes that wait for the user while others wait for them."""
        awaited = {name for lane in self.lanes for name in lane.waits_for}
        return tuple(x for x in self.leading if x.spec.name in awaited and x.status in ("stopped", "by_hand"))

    @property
    def following_up(self) -> bool:
        """Whether the open lanes mend work that has landed."""
        tickets = (x for lane in self.lanes for x in (lane.ticket, *(each.ticket for each in lane.attempts)))
        return any(ticket.why == "follow" for ticket in tickets)

    @property
    def is_answer(self) -> bool:
        """Whether it only asks a question. The gate's pass then says nothing about the answer."""
        return self.proposal.kind == "work" and all(lane.read_only for lane in self.plan.lanes)

    @property
    def state(self) -> State:
        if self.ending:
            return self.ending
        if self.driven or self.pending or not self.started:
            waiting = all(lane.status in ("waiting", "queued") and not lane.attempts for lane in self.lanes)
            return "queued" if waiting and not (self.planning and self.planning.steps) else "running"
        if self.interruption is not None:
            return "interrupted"
        return "awaiting_consent" if self.consentable else "needs_attention"

    @property
    def busy(self) -> bool:
        return self.state in ("queued", "running") or self.driven or bool(self.pending)

    @property
    def consentable(self) -> bool:
        return self.candidate is not None and self.verdict not in (None, "rejected")

    @property
    def retryable(self) -> Candidate | None:
        """A change that failed only as it landed. The branch or hook that failed it may be mended by now."""
        return self.consented if self.verdict == "rejected" else None

    @property
    def verdict(self) -> Verdict | None:
        if self.combine_failure:
            return "rejected"
        if self.candidate:
            return self.candidate.judgement.verdict if self.candidate.judgement else None
        verdicts = [lane.verdict for lane in self.required]
        if not any(lane.active for lane in self.lanes):
            if "rejected" in verdicts:
                return "rejected"
            blocked = (*self.holding_up, *(lane for lane in self.required if lane.obstacle))
            if doubtful := [lane.verdict for lane in blocked if lane.verdict and lane.verdict != "verified"]:
                return worst(doubtful)
        if self.ending == "completed" and self.proposal.kind == "work" and None not in verdicts:
            return worst(filter(None, verdicts)) if verdicts else None
        return None

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.candidate and self.candidate.judgement:
            return self.candidate.judgement.findings
        found = tuple(finding for lane in self.required for finding in lane.findings)
        if self.combine_failure:
            return (Finding(kind="conflict", level="reject", message=self.combine_failure.message), *found)
        return found

    @property
    def lines(self) -> LineEvidence | None:
        """None until there is a verdict, and for one from before lines were measured."""
        if self.candidate:
            return self.candidate.judgement.lines if self.candidate.judgement else None
        own = [lane.judgement.lines for lane in self.required if lane.judgement and lane.judgement.lines]
        if self.verdict is None or not own:
            return None
        return LineEvidence(files=tuple(file for lines in own for file in lines.files))

    @property
    def commit(self) -> str | None:
        return next((each.commit for each in reversed(self.landings) if not each.reverts), None)

    @property
    def reverted(self) -> frozenset[str]:
        """The commits of this delegation that have been undone."""
        return frozenset(landing.reverts for landing in self.landings if landing.reverts)

    @property
    def undone(self) -> bool:
        """Whether it has ended by landing, and all that landed was taken back."""
        made = {each.commit or each.tree for each in self.landings if not each.reverts}
        return self.ending in ("committed", "applied") and made <= self.reverted

    @property
    def cost_usd(self) -> float | None:
        return total_cost(attempt.usage.cost_usd for lane in self.lanes for attempt in lane.attempts)

    @property
    def cost_is_estimate(self) -> bool:
        return any(attempt.usage.estimated for lane in self.lanes for attempt in lane.attempts)

    @property
    def cost_is_partial(self) -> bool:
        attempts = (attempt for lane in self.lanes for attempt in lane.attempts)
        return self.cost_usd is not None and any(attempt.is_unpriced for attempt in attempts)

    @property
    def over_budget(self) -> bool:
        billed = sum(attempt.usage.billed_usd for lane in self.lanes for attempt in lane.attempts)
        return billed >= self.terms.budget_usd
