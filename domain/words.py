"""States and outcomes in the words that screens and reports share."""

import time

from .attempt import Outcome
from .delegation import Delegation, State
from .lane import LaneState
from .plan import LONE_LANE
from .requests import Accept
from .text import count, one_line, some

STATE_WORDS: dict[State, str] = {
    "queued": "queued",
    "running": "running",
    "awaiting_consent": "to review",
    "needs_attention": "needs you",
    "interrupted": "interrupted",
    "committed": "committed",
    "applied": "applied",
    "completed": "completed",
    "discarded": "discarded",
    "cancelled": "cancelled",
}
OUTCOME_WORDS: dict[Outcome, str] = {
    "verified": "verified",
    "needs_review": "needs review",
    "unverified": "unverified",
    "rejected": "rejected",
    "objected": "agent disagrees",
    "gave_up": "agent gave up",
    "asked": "agent asks",
    "provider_failed": "provider failed",
    "timed_out": "timed out",
    "over_budget": "budget spent",
    "cancelled": "cancelled",
    "interrupted": "interrupted",
}
REPORT_WORDS = "report, unchecked"
_WAITS_FOR = {"questions": "planner asks", "request": "approve the request", "probes": "approve the probes"}


def is_report(outcome: Outcome | None, *, read_only: bool) -> bool:
    """Whether the gate's pass says only that nothing changed, and nothing of the answer."""
    return read_only and outcome in ("verified", "unverified")


def lane_status(lane: LaneState) -> str:
    last = lane.last
    if lane.status == "working":
        return "stalled" if last and last.stalled else "working"
    if lane.status == "waiting":
        return f"waits for {some(lane.waits_for, 3)}"
    if lane.status == "queued" and lane.ticket.why == "carry":
        return "being checked"
    if lane.status != "stopped":
        return {"judging": "being checked", "by_hand": "with you"}.get(lane.status, lane.status)
    if lane.obstacle:
        return "the checks can't start"
    if lane.stop_reason and not lane.cancelled and lane.verdict != "rejected":
        return "not started"
    if last and last.result and (fault := last.result.fault) and fault.kind == "usage_limit":
        when = (
            f" until {time.strftime('%a %H:%M', time.localtime(fault.resets_at))}" if fault.resets_at else ""
        )
        return f"usage limit{when}"
    if is_report(lane.outcome, read_only=lane.spec.read_only):
        return REPORT_WORDS
    return OUTCOME_WORDS[lane.outcome or "interrupted"]


def shown_name(d: Delegation, lane: LaneState) -> str:
    """Empty for a lone lane that nobody has named, which would be taken for the branch."""
    return "" if len(d.lanes) == 1 and lane.name == LONE_LANE else one_line(lane.name)


def named_status(d: Delegation, lane: LaneState) -> str:
    return ": ".join(filter(None, (shown_name(d, lane), lane_status(lane))))


def lane_reason(lane: LaneState) -> str:
    """Why a lane that needs the user stopped, in its child's or the gate's words."""
    result, claim = lane.last.result if lane.last else None, lane.claim
    if lane.status == "by_hand" and lane.last:
        return f"Edit the files in {lane.last.checkout}"
    if lane.verdict == "rejected":
        return next((found.message for found in lane.findings if found.level == "reject"), "")
    if lane.stop_reason or result is None:
        return lane.stop_reason
    if claim and result.outcome in ("objected", "gave_up", "asked"):
        return "\n".join(filter(None, (claim.summary, *claim.objections)))
    return result.fault.message if result.fault else result.detail


def headline(d: Delegation) -> str:
    """Where a delegation stands, on one line."""
    if d.planning and d.state in ("running", "needs_attention", "completed"):
        return _planning_headline(d)
    if d.state == "committed" and d.commit:
        return f"{'undone, was ' if d.commit in d.reverted else ''}committed as {d.commit[:10]}"
    if d.undone:
        return "undone, was applied"
    if d.state == "awaiting_consent" and d.verdict:
        return f"{OUTCOME_WORDS[d.verdict]}, waits for your consent"
    if d.state == "completed" and d.proposal.existing and d.verdict:
        return OUTCOME_WORDS[d.verdict]
    if d.state == "running" and any(isinstance(ask.request, Accept) for ask in d.pending):
        return "being checked for its commit"
    if d.state == "running" and len(d.lanes) > 1 and any(lane.active for lane in d.lanes):
        to_go = sum(lane.active or lane.status == "waiting" for lane in d.lanes)
        return f"running, {to_go} of {count(len(d.lanes), 'lane')} to go"
    if d.state == "completed" and d.proposal.kind == "work":
        reports = all(lane.spec.read_only for lane in d.leading)
        return REPORT_WORDS if reports else "completed, nothing to commit"
    if d.state != "needs_attention":
        return STATE_WORDS[d.state]
    if d.combine_failure:
        return "the lanes conflict"
    stuck = [lane for lane in d.required if lane.needs_user] or d.holding_up
    if stuck and all(lane.obstacle for lane in stuck):
        return f"unverified: {lane_status(stuck[0])}"
    if len(d.lanes) == 1 and stuck:
        return lane_status(stuck[0])
    named = some((f"{one_line(lane.name)}: {lane_status(lane)}" for lane in stuck), 3)
    return named or (OUTCOME_WORDS[d.verdict] if d.verdict else STATE_WORDS[d.state])


def _planning_headline(d: Delegation) -> str:
    planning = d.planned
    if d.ending:
        return "drafted" if d.proposal.kind == "draft" else "code-ready"
    if planning.waiting:
        return _WAITS_FOR[planning.waiting.kind]
    current = [step.name for step in planning.steps.values() if step.status == "in_progress"]
    if not planning.halt:
        return ": ".join(filter(None, (STATE_WORDS[d.state], some(current))))
    if d.proposal.kind == "draft":
        return "no plan"
    return "not code-ready"
