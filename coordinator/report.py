"""A delegation's report, as JSON and in parts: the result first, then what is and isn't known."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..domain import requests as r
from ..domain.candidate import Landing
from ..domain.change import FileChange
from ..domain.delegation import Delegation
from ..domain.events import Entry
from ..domain.lane import Attempt, LaneState
from ..domain.text import count, dollars, some
from ..domain.words import OUTCOME_WORDS, headline, lane_reason, lane_status
from .drift import Drift, drifts

SCHEMA = 1
_PLAIN_DECISIONS = {
    "undo": "Undone.",
    "resume": "Resumed.",
    "recheck": "Had it judged again with newer settings.",
    "update": "Brought it to the tip of its branch.",
    "follow": "Sent back what its pull request's CI and reviewers found.",
}


def succeeded(d: Delegation) -> bool:
    if d.planning:
        return d.ending == "completed"
    return d.verdict == "verified" and d.state in ("awaiting_consent", "committed", "applied", "completed")


def report(d: Delegation, drift: Drift | None = None) -> dict[str, Any]:
    """Without `drift`, it asks git how the branch of a waiting result stands."""
    drift = drift or drifts([d])[d.id]
    whole = d.candidate.judgement if d.candidate else None
    return {
        "schema": SCHEMA,
        "id": d.id,
        "kind": d.proposal.kind,
        "goal": d.plan.goal,
        "state": d.state,
        "verdict": d.verdict,
        "headline": headline(d),
        "repository": d.proposal.repo,
        "branch": d.proposal.branch,
        "origin": d.proposal.origin,
        "created_at": d.created_at,
        "base": d.candidate.base if d.candidate else d.base,
        "tree": d.candidate.tree if d.candidate else None,
        "commit": d.commit,
        "undone": d.undone,
        "files": [file.path for file in d.candidate.files] if d.candidate else [],
        "cost_usd": d.cost_usd,
        "cost_is_estimate": d.cost_is_estimate,
        "cost_is_partial": d.cost_is_partial,
        "verified": verified(d),
        "uncertain": uncertain(d),
        "findings": [found.model_dump() for found in d.findings],
        "lines": d.lines.report() if d.lines else None,
        "counterexamples": [each.model_dump() for each in whole.counterexamples] if whole else [],
        "behind": drift.behind,
        "conflicts": list(drift.conflicts),
        "stacked_on": d.stacked_on,
        "is_answer": d.is_answer,
        "base_failures": list(d.base_failures),
        "warnings": warnings(d),
        "rerun_of": d.proposal.rerun_of,
        "bundle": d.proposal.bundle,
        "hardened_by": d.proposal.hardened_by,
        "landings": [_landing(d, each) for each in d.landings if not each.reverts],
        "pushed_to": d.published.pushed_to if d.published else None,
        "pull_request": d.published.url if d.published else None,
        "lanes": [_lane(d, lane) for lane in d.lanes],
        **_planning(d),
    }


def warnings(d: Delegation) -> list[str]:
    costly = ((lane, each) for lane in d.lanes for each in lane.attempts if _overspent(each))
    said = [_of(d, lane, f"Attempt {each.number} {_overspent(each)}.") for lane, each in costly]
    return [*d.proposal.warnings, *said]


def _overspent(attempt: Attempt) -> str:
    return attempt.choice.overspent(attempt.usage.cost_usd)


def _landing(d: Delegation, landing: Landing) -> dict[str, Any]:
    return {
        "commit": landing.commit,
        "branch": landing.branch,
        "base": landing.parent,
        "tree": landing.tree,
        "lanes": list(landing.lanes),
        "undone": (landing.commit or landing.tree) in d.reverted,
    }


def _planning(d: Delegation) -> dict[str, Any]:
    if d.planning is None:
        return {}
    from .planning.report import planning_report

    return planning_report(d)


def in_result(d: Delegation, lane: LaneState) -> bool:
    return lane.status == "landed" or (d.candidate is not None and lane.name in d.candidate.lanes)


def _lane(d: Delegation, lane: LaneState) -> dict[str, Any]:
    return {
        "name": lane.name,
        "status": lane.status,
        "after": list(lane.spec.after),
        "waits_for": list(lane.waits_for),
        "overspent": _overspent(lane.last) if lane.last else "",
        "verdict": lane.verdict,
        "in_result": in_result(d, lane),
        "tree": lane.tree,
        "tags": list(d.plan.tags_of(lane.spec)),
        "files": [file.path for file in lane.files],
        "claim": lane.claim.model_dump(mode="json") if lane.claim else {},
        "answer": lane.last.answer if lane.last and lane.spec.read_only else None,
        "folder": lane.last.checkout
        if lane.last and lane.last.by_hand and lane.open and not d.ending
        else None,
        "findings": [found.model_dump() for found in lane.findings],
        "lines": lane.judgement.lines.report() if lane.judgement and lane.judgement.lines else None,
        "attempts": [_attempt(attempt) for attempt in lane.attempts],
    }


def _attempt(attempt: Attempt) -> dict[str, Any]:
    fault = attempt.result.fault if attempt.result else None
    return {
        **attempt.route.model_dump(),
        "chosen_by": attempt.choice.chosen_by,
        "reason": attempt.choice.reason,
        "outcome": attempt.outcome,
        "tree": attempt.tree,
        "seconds": attempt.seconds and round(attempt.seconds, 3),
        "cost_usd": attempt.usage.cost_usd,
        "input_tokens": attempt.usage.input_tokens,
        "output_tokens": attempt.usage.output_tokens,
        "sandbox": attempt.sandbox,
        "worker": attempt.worker,
        "stalled": attempt.stalled,
        "fault": fault.model_dump() if fault else None,
    }


def event_record(entry: Entry) -> dict[str, Any]:
    event = entry.event
    return {
        "seq": entry.seq,
        "at": entry.at,
        "type": event.type,
        "version": event.version,
        **event.model_dump(mode="json"),
    }


def verified(d: Delegation) -> list[str]:
    if d.planning:
        return []
    if d.candidate and d.candidate.judgement:
        return list(d.candidate.judgement.verified)
    return [_of(d, lane, text) for lane in d.leading if lane.judgement for text in lane.judgement.verified]


def uncertain(d: Delegation) -> list[str]:
    if d.planning:
        from .planning.report import doubts_about

        return list(doubts_about(d))
    whole = d.candidate.judgement if d.candidate else None
    lanes = [] if whole else [lane for lane in d.leading if lane.judgement]
    doubts = [
        *([d.interruption] if d.interruption else ()),
        *(whole.uncertain if whole else ()),
        *(_of(d, lane, text) for lane in lanes if lane.judgement for text in lane.judgement.uncertain),
        *(text for lane in d.leading for text in _unfinished(d, lane)),
    ]
    return list(dict.fromkeys(doubts))


def _of(d: Delegation, lane: LaneState, text: str) -> str:
    return f"{lane.name}: {text}" if len(d.lanes) > 1 else text


def _unfinished(d: Delegation, lane: LaneState) -> Iterator[str]:
    left_out = d.candidate is not None and lane.name not in d.candidate.lanes and not lane.spec.read_only
    if lane.status == "waiting" and not d.busy:
        yield f"{lane.name} {lane_status(lane)}."
    elif lane.obstacle:
        yield _of(d, lane, f"No agent was run. Mend the cause, then go on with `twokey recheck {d.id}`.")
    elif lane in d.holding_up and not (lane.needs_user or lane.stop_reason or lane.is_sound):
        yield f"Nothing starts from {lane.name} until you have read it. `twokey resume {d.id}` then goes on."
    elif lane.needs_user and lane.verdict is None:
        reason = lane_reason(lane)
        status = lane_status(lane)
        yield _of(d, lane, status[:1].upper() + status[1:] + (f": {reason}" if reason else "."))
    elif left_out and not lane.active and (lane.files or lane.needs_user):
        yield f"{lane.name} is not in the result: {lane_status(lane)}."
    elif lane.stop_reason:
        yield _of(d, lane, f"Not tried again. {lane.stop_reason}")
    elif lane.spec.read_only and lane.verdict:
        yield _of(d, lane, "The answer is the agent's own report. Nothing has checked it.")


def title(d: Delegation) -> str:
    words = headline(d)
    starts_with_name = words.startswith(tuple(f"{lane.name}: " for lane in d.lanes))
    return words if starts_with_name else words[:1].upper() + words[1:]


def _in_parts(d: Delegation) -> bool:
    return d.ending in ("committed", "applied") and sum(not each.reverts for each in d.landings) > 1


def changed_title(d: Delegation) -> str:
    return "Changed in the last landing" if _in_parts(d) else "Changed"


def landed(d: Delegation) -> list[str]:
    """Where the work went, each part on its own."""
    lines = []
    for each in (_landing(d, landing) for landing in d.landings if not landing.reverts):
        commit, lanes = each["commit"], f": {some(each['lanes'])}" if len(d.lanes) > 1 else ""
        where = f"{commit[:10]} on {each['branch'] or 'the detached HEAD'}" if commit else "In your files"
        lines.append(f"{where}{lanes}{' (undone)' if each['undone'] else ''}")
    if pushed := d.published:
        lines.append(f"Pushed to {pushed.pushed_to}" + (f": {pushed.url}" if pushed.url else ""))
    return lines


def size(d: Delegation) -> str:
    return "" if _in_parts(d) else size_of(d.candidate.files if d.candidate else ())


def size_of(files: Sequence[FileChange]) -> str:
    lines = f"+{sum(file.added for file in files):,} −{sum(file.removed for file in files):,}"
    return f"{count(len(files), 'file')} {lines}" if files else ""


def cost(d: Delegation) -> str:
    text = dollars(d.cost_usd)
    if d.cost_is_estimate and d.cost_usd is not None:
        text += " (an estimate)"
    return f"{text} plus an unknown cost" if d.cost_is_partial else text


def seconds_of(lane: LaneState) -> float:
    return sum(each.seconds or 0 for each in lane.attempts)


def attempts_line(lane: LaneState) -> str:
    return "; ".join(
        f"{each.route.label} ({OUTCOME_WORDS[each.outcome] if each.outcome else 'under way'})"
        for each in lane.attempts
    )


def decision(request: r.Request) -> str:
    """What the parent decided; empty for a request that decides nothing."""
    lane = f" lane {name}" if (name := getattr(request, "lane", None)) else ""
    match request:
        case r.Requeue():
            said = [
                request.feedback,
                *request.to_lanes.values(),
                *(f"{each.path}: {each.text}" for each in request.comments),
            ]
            plan = " with a revised plan" if request.plan else ""
            return f"Sent{lane} back{plan}. {' '.join(filter(None, said))}".strip()
        case r.Steer():
            return f"Told{lane or ' the agent'}: {request.text}"
        case r.Accept():
            how = f" over the gate's rejection: {request.override}" if request.override else "."
            unopened = f" Not opened first: {some(request.unopened)}." if request.unopened else ""
            return f"Accepted{' with its findings reviewed' if request.reviewed else ''}{how}{unopened}"
        case r.Amend():
            return "Patched the result." if request.how == "patch" else "Picked files of the result."
        case r.Allow():
            return f"Allowed{lane} to change {some(request.paths)}."
        case r.MarkKnown():
            return f"Marked as known failures: {some(request.tests)}."
        case r.Reject():
            return f"Dropped{lane}." if lane else "Discarded."
        case r.Cancel():
            return f"Cancelled{lane}."
        case r.Recheck() if request.checks:
            return f"Had it judged again by {some(check.run for check in request.checks)}."
    return _PLAIN_DECISIONS.get(request.do, "")
