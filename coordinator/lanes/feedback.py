"""Sending work back: which lanes go, and what each is told."""

from collections.abc import Sequence

from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.lane import LaneState
from ...domain.plan import Lane, Plan, contenders
from ...domain.requests import Comment, Requeue
from ...domain.scope import in_scope
from ...domain.text import clip
from ...planning.prose import bullets, joined
from ...planning.situation import Situation, changes_around
from ...workspace.trees import Conflict, patch
from ..runner.context import Run
from .merging import merged

_LONGEST_PATCH = 12_000
_MOST_PATHS = 200


def lanes_to_send(d: Delegation, request: Requeue, plan: Plan | None) -> list[LaneState]:
    kept = {name for spec in (plan or d.plan).lanes for name in contenders(spec)}
    lanes = [lane for lane in d.lanes if lane.open and lane.name in kept]
    revised = [
        lane for lane in lanes if plan and _task(d.plan, lane.spec) != _task(plan, plan.lane(lane.spec.name))
    ]
    if request.lane:
        named = [lane for lane in d.named(request.lane) if lane.status != "landed" and lane.name in kept]
        if not named and not plan:
            raise Refusal(f"Lane {request.lane!r} has already landed. Start a new delegation to change it.")
        return named + [lane for lane in revised if lane not in named]
    if request.to_lanes:
        return [lane for lane in lanes if lane.name in request.to_lanes]
    if plan:
        return [lane for lane in lanes if lane in revised or lane.needs_user]
    commented = [lane for lane in d.leading if any(_is_about(lane, each) for each in request.comments)]
    stuck = [lane for lane in d.leading if lane.needs_user and lane.status != "by_hand"]
    if request.feedback and d.consentable:
        stuck = []  # The words are about the change that is on offer, not only a lane that it left out.
    blamed = [lane for lane in lanes if lane.name in _culprits(d)]
    at_rest = [lane for lane in d.leading if lane.status in ("stopped", "by_hand")]
    return commented or stuck or blamed or list(d.holding_up) or at_rest or lanes


def _task(plan: Plan, lane: Lane) -> object:
    return lane, plan.goal_of(lane), plan.checks_of(lane), plan.background, plan.constraints


def _culprits(d: Delegation) -> tuple[str, ...]:
    if d.combine_failure:
        return d.combine_failure.lanes
    return d.candidate.judgement.lanes if d.candidate and d.candidate.judgement else ()


def _is_about(lane: LaneState, comment: Comment) -> bool:
    return _owns(lane, comment.path)


def _owns(lane: LaneState, path: str) -> bool:
    scoped = bool(lane.spec.scope) and in_scope(path, lane.spec.scope) and not lane.spec.read_only
    return scoped or path in touched(lane.files)


def feedback_for(run: Run, lane: LaneState, request: Requeue) -> str:
    d = run.state
    unowned = [each for each in request.comments if not any(_is_about(other, each) for other in d.leading)]
    comments = [each for each in request.comments if request.lane or _is_about(lane, each) or each in unowned]
    return joined(
        "The plan has been revised." if request.plan else "",
        _what_it_said(lane),
        request.feedback,
        request.to_lanes.get(lane.name, ""),
        f"Comments on the diff:\n{bullets(map(_comment, comments))}" if comments else "",
        _amendments(run, lane),
        _gap(run, lane),
    ).strip()


def _comment(comment: Comment) -> str:
    place = f"{comment.path}:{comment.line}" if comment.line else comment.path
    return f"{place}{f' (`{comment.quote.strip()}`)' if comment.quote.strip() else ''}: {comment.text}"


def _what_it_said(lane: LaneState) -> str:
    claim = lane.claim
    if claim is None or not (lane.outcome in ("objected", "asked") or lane.spec.read_only):
        return ""
    said = "\n".join(filter(None, (claim.summary, *claim.objections)))
    return f"Your last reply was:\n{clip(said, _LONGEST_PATCH)}\n\nThe parent's response:"


def _gap(run: Run, lane: LaneState) -> str:
    d = run.state
    if lane.name in (culprits := _culprits(d)):
        whole = d.combine_failure.message if d.combine_failure else _candidate_gap(d)
        return joined(whole, *(_changes_of(run, d.lane(name)) for name in culprits if name != lane.name))
    if lane.judgement and lane.judgement.gap:
        return f"The gate found:\n{lane.judgement.gap}"
    doubts = [found.for_child for found in lane.findings if found.level == "review" and found.blames_agent]
    suspect = d.candidate is not None and lane.name in d.candidate.lanes and not culprits
    return joined(
        f"The gate doubted:\n{bullets(doubts)}" if doubts else "", _candidate_gap(d) if suspect else ""
    )


def _amendments(run: Run, lane: LaneState) -> str:
    """The hunks that the user left out of this lane's work, and the edits that they made to it."""
    d = run.state
    candidate = d.candidate
    if not (candidate and lane.name in candidate.lanes and (candidate.left_out or candidate.patched)):
        return ""
    try:
        whole = merged(run.repo, d.but(base=candidate.base), [d.lane(name) for name in candidate.lanes])
    except Conflict:
        return ""

    def diff(old: str, new: str, paths: Sequence[str]) -> str:
        own = [path for path in paths if len(candidate.lanes) == 1 or _owns(lane, path)][:_MOST_PATHS]
        return patch(run.repo, old, new, own).decode(errors="replace") if own else ""

    only_cut = [path for path in candidate.left_out if path not in candidate.patched]
    situation = Situation(
        left_out=diff(candidate.tree, whole, only_cut), patched=diff(whole, candidate.tree, candidate.patched)
    )
    return changes_around(d.plan, lane.spec, situation)


def _candidate_gap(d: Delegation) -> str:
    candidate = d.candidate
    amended = candidate and (candidate.patched or candidate.left_out)
    return candidate.judgement.gap if candidate and candidate.judgement and not amended else ""


def _changes_of(run: Run, lane: LaneState) -> str:
    assert lane.last and lane.tree
    diff = patch(run.repo, lane.last.base, lane.tree).decode(errors="replace")
    return f"Lane {lane.name} made this change, which is not in your folder:\n{clip(diff, _LONGEST_PATCH)}"
