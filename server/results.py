"""A lane as a run's result: the gate's verdict first, and bounded in size."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..coordinator.api import Drift
from ..coordinator.api.reports import in_result, seconds_of, uncertain, verified
from ..domain.activity import total_cost
from ..domain.delegation import Delegation
from ..domain.lane import LaneState
from ..domain.lines import LineEvidence
from ..domain.text import clip
from ..domain.verdict import Finding
from ..domain.words import headline, lane_reason, lane_status

_ALL_OUTPUT, _LEAST_OUTPUT = 24_000, 400
_MOST_ITEMS, _LONGEST_ITEM = 10, 600
_MOST_FILES = 50


class RunRef(NamedTuple):
    delegation: str
    lane: str

    def __str__(self) -> str:
        return f"{self.delegation}:{self.lane}"


def runs_of(d: Delegation) -> list[RunRef]:
    return [RunRef(d.id, name) for name in dict.fromkeys(lane.spec.name for lane in d.lanes)]


def status_of(d: Delegation, name: str) -> str:
    # A last lane's result isn't settled until the combined tree has been judged.
    settling = d.busy and not d.ending and not any(lane.active for lane in d.lanes) and not _decided(d)
    if settling or any(lane.active for lane in d.named(name)):
        return "running"
    lane = d.meant(name)
    if lane.outcome == "cancelled" or (lane.status == "dropped" and lane.outcome is None):
        return "cancelled"
    if lane.status == "waiting":
        return "running" if d.busy else "waiting"
    return "failed" if lane.verdict in (None, "rejected") else "completed"


def _decided(d: Delegation) -> bool:
    """The user's consent is under way, which is no part of a run."""
    return any(ask.request.do == "accept" for ask in d.pending) and d.verdict is not None


def verdict_of(d: Delegation, lanes: Iterable[LaneState], verdict: str | None) -> str | None:
    """A caller is told to trust `verified`, so an answer that no check has touched doesn't get it."""
    unchecked = [lane.spec.read_only and not d.plan.checks_of(lane.spec) for lane in lanes]
    return "unverified" if verdict == "verified" and unchecked and all(unchecked) else verdict


def whole_verdict(d: Delegation) -> str | None:
    return d.verdict if d.candidate else verdict_of(d, d.leading, d.verdict)


def brief_result(d: Delegation, name: str) -> dict[str, Any]:
    lane, status = d.meant(name), status_of(d, name)
    return {
        "verdict": None if status == "running" else verdict_of(d, [lane], lane.verdict),
        "status": status,
        "run_id": str(RunRef(d.id, name)),
        "delegation_id": d.id,
        "name": name,
        "outcome": verdict_of(d, [lane], lane.outcome),
        "detail": lane_status(lane),
        "provider": lane.last.route.provider if lane.last else None,
        "model": lane.last.route.model if lane.last else None,
    }


def result(d: Delegation, name: str, among: int = 1) -> dict[str, Any]:
    """`among` results share the room."""
    lane, rivals = d.meant(name), d.named(name)
    claim, last = lane.claim, lane.last
    room, most = max(_LEAST_OUTPUT, _ALL_OUTPUT // among), max(2, _MOST_ITEMS * 4 // max(4, among))
    said = last.answer if last else ""
    reason = lane_reason(lane) if lane.needs_user and lane.verdict is None else ""
    lists = {
        key: _few(getattr(claim, key), most) for key in ("objections", "alternatives", "deviations") if claim
    }
    optional = {
        **lists,
        "wants_scope": _few(claim.scope, most) if claim else None,
        "error": clip(reason, _LONGEST_ITEM),
        "next": _way_on(d, lane),
        "contenders": [_contender(d, rival) for rival in rivals] if len(rivals) > 1 else None,
    }
    return {
        **brief_result(d, name),
        "findings": _findings(lane.findings, most),
        "output": clip(said or reason, room),
        "lines": _lines(lane.judgement.lines if lane.judgement else None),
        "files": _few((file.path for file in lane.files), _MOST_FILES * most // _MOST_ITEMS),
        "attempts": len(lane.attempts),
        "cost_usd": total_cost(rival.usage.cost_usd for rival in rivals),
        **{key: value for key, value in optional.items() if value},
    }


def _way_on(d: Delegation, lane: LaneState) -> str:
    if lane_status(lane) == "stalled":
        return "It is silent. Wait longer, redirect it with requeue, or cancel it to go on without it."
    if lane in d.holding_up and not (lane.needs_user or lane.is_sound):
        return (
            "Later tasks wait because of its findings. Send it back with requeue, or build on it with resume."
        )
    if lane.needs_user and lane in d.required and len(d.leading) > 1:
        return "The result waits for it. Send it back with requeue, or go on without it: cancel with `drop`."
    return ""


def _lines(evidence: LineEvidence | None) -> dict[str, Any] | None:
    if evidence is None:
        return None
    whole = evidence.report()
    return {
        key: _few(value, _MOST_FILES) if isinstance(value, list) else value for key, value in whole.items()
    }


def _contender(d: Delegation, lane: LaneState) -> dict[str, Any]:
    return {
        **brief_result(d, lane.name),
        "in_result": in_result(d, lane),
        "findings": _findings(lane.findings, 2),
        "changed_lines": sum(file.added + file.removed for file in lane.files),
        "cost_usd": lane.usage.cost_usd,
        "seconds": round(seconds_of(lane), 1),
    }


def combined(d: Delegation, drift: Drift) -> dict[str, Any]:
    whole = {
        "verdict": whole_verdict(d),
        "delegation_id": d.id,
        "state": d.state,
        "summary": headline(d),
        "verified": _few(verified(d)),
        "uncertain": _few(uncertain(d)),
        "findings": _findings(d.findings),
        "lines": _lines(d.lines),
        "behind": drift.behind,
        "conflicts": _few(drift.conflicts, _MOST_FILES),
    }
    if left_out := [lane.name for lane in d.lanes if lane.status == "dropped"]:
        whole["dropped"] = _few(left_out)
    if d.state == "awaiting_consent":
        whole["next"] = f"Nothing is committed. The user decides, with `twokey review {d.id}`."
    return whole


def _few(texts: Iterable[str], most: int = _MOST_ITEMS) -> list[str]:
    texts = list(texts)
    more = [f"… and {len(texts) - most:,} more"] if len(texts) > most else []
    return [clip(text, _LONGEST_ITEM) for text in texts[:most]] + more


def _findings(findings: Iterable[Finding], most: int = _MOST_ITEMS) -> list[dict[str, Any]]:
    worst_first = sorted(findings, key=lambda found: ("reject", "review", "note").index(found.level))
    shown = [found.but(message=clip(found.message, _LONGEST_ITEM)) for found in worst_first[:most]]
    if len(worst_first) > most:
        shown.append(
            Finding(kind="more", level="note", message=f"{len(worst_first) - most:,} more are left out.")
        )
    return [found.model_dump(exclude_none=True) for found in shown]
