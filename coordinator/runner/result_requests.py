"""Requests about the result. They may run the gate, so the runner takes them one at a time."""

from ...attempt.attempt import judge
from ...attempt.signals import Emit
from ...domain import events as e
from ...domain import requests as r
from ...domain.change import touched
from ...domain.delegation import Delegation
from ...domain.errors import Refusal, UserError
from ...domain.text import count, some
from ...domain.verdict import SECOND_OPINION
from ...domain.words import OUTCOME_WORDS, lane_status
from ...workspace.threads import in_thread
from ...workspace.trees import changes
from ..landing.conditions import consented, retried
from ..lanes.combine import form_candidate, is_due, verify
from ..lanes.criteria import lane_criteria
from .context import Run
from .lane_requests import refuse_if_landed, widened


def awaits_verdict(d: Delegation, request: r.Accept) -> bool:
    """Whether consent that was given ahead of the gate must still wait for it."""
    if not request.if_verified or d.ending:
        return False
    if d.candidate:
        return d.candidate.tree == request.tree and is_due(d)
    lanes = d.required if d.selected else d.lanes
    settled = not any(lane.status in ("queued", "working") for lane in lanes)
    return settled and (is_due(d) or any(lane.status == "judging" for lane in lanes))


async def accept(run: Run, request: r.Accept) -> str:
    from ..landing import consent

    if again := retried(run.state, request, request.tree):
        consented(again, request)
        assert again.candidate
        run.record(e.CandidateFormed(candidate=again.candidate))
    d = run.state
    if request.if_verified and not d.ending and (d.verdict != "verified" or not d.candidate):
        ended = f"ended {OUTCOME_WORDS[d.verdict]}" if d.verdict else "did not verify"
        if d.interruption is not None:
            ended = f"was interrupted at the gate, and `twokey resume {d.id}` goes on with it"
        raise Refusal(f"Nothing was committed: the change that you saw {ended}.")
    return await consent.accept(run, request)


async def undo(run: Run, request: r.Undo) -> str:
    from ..landing import consent

    return await consent.undo(run)


async def select(run: Run, request: r.Select) -> str:
    d = run.state
    _refuse_if_closed(d)
    lanes = [d.meant(name) for name in dict.fromkeys(request.lanes)]
    for lane in lanes:
        if not lane.open or lane.verdict is None:
            raise Refusal(f"Lane {lane.name!r} has no judged work to take: {lane_status(lane)}.")
    if len({lane.spec.name for lane in lanes}) < len(lanes):
        raise UserError("Only one contender of a best-of lane can land. Name just one.")
    if lanes and not any(lane.files and not lane.spec.read_only for lane in lanes):
        raise Refusal(f"There is nothing to commit in {some(lane.name for lane in lanes)}.")
    run.record(e.Reopened(), e.LanesSelected(lanes=tuple(lane.name for lane in lanes)))
    return await _recombined(run, some(lane.name for lane in lanes) or "All lanes")


def _refuse_if_closed(d: Delegation) -> None:
    refuse_if_landed(d)
    if d.ending:
        raise Refusal(f"{d.id} is {d.ending}. `twokey resume {d.id}` brings it back.")


async def _recombined(run: Run, subject: str) -> str:
    if is_due(run.state):
        await form_candidate(run)
    verdict = run.state.verdict
    return f"{subject}: {OUTCOME_WORDS[verdict]}." if verdict else f"{subject}."


async def amend(run: Run, request: r.Amend) -> str:
    await in_thread(run.repo.keep, run.id, request.tree)
    _refuse_if_closed(run.state)
    before = run.state.retryable
    candidate = before if before and before.tree == request.of else run.state.candidate
    if candidate is None or candidate.tree != request.of:
        raise Refusal(
            f"The change is no longer the one that you started from. Yours is kept as {request.tree}."
        )
    if request.tree == await in_thread(run.repo.tree_of, candidate.base):
        raise Refusal("That leaves nothing to commit. Keep something, or discard the delegation.")
    field = "patched" if request.how == "patch" else "left_out"
    paths = touched(await in_thread(changes, run.repo, candidate.tree, request.tree))
    amended = candidate.but(tree=request.tree, **{field: tuple(sorted({*getattr(candidate, field), *paths}))})
    judgement = await verify(run, amended)
    subject = "With your patch" if request.how == "patch" else "The subset"
    return f"{subject}: {OUTCOME_WORDS[judgement.verdict]}."


async def allow(run: Run, request: r.Allow) -> str:
    d = run.state
    _refuse_if_closed(d)
    run.record(e.PlanRevised(plan=widened(d, d.meant(request.lane), request.paths)))
    await _judge_again(run, [lane.name for lane in d.named(request.lane)])
    return await _recombined(run, f"Allowed {some(request.paths)}")


async def mark_known(run: Run, request: r.MarkKnown) -> str:
    d = run.state
    _refuse_if_closed(d)
    known = tuple(dict.fromkeys(d.terms.known_failures + request.tests))
    run.record(e.TermsChanged(terms=d.terms.but(known_failures=known)))
    await _judge_again(run, [lane.name for lane in d.lanes])
    if (candidate := run.state.candidate) and run.state.verdict != "verified":
        await verify(run, candidate)
    return await _recombined(run, f"Marked {count(len(request.tests), 'failure')} as known")


async def _judge_again(run: Run, names: list[str]) -> None:
    for name in names:
        lane = run.state.lane(name)
        last = lane.last
        if lane.open and lane.verdict in ("rejected", "needs_review") and last and last.handback:
            criteria = lane_criteria(run.state, lane.spec, last.base)
            judgement = await judge(run.gate, name, criteria, last.handback, _recorder(run))
            earlier = last.judgement
            opinions = [found for found in lane.findings if found.kind == SECOND_OPINION]
            judgement = judgement.with_findings(opinions).but(
                second_opinion=earlier and earlier.second_opinion
            )
            run.record(e.Rejudged(lane=name, judgement=judgement))


def _recorder(run: Run) -> Emit:
    return lambda said: run.record(said) if isinstance(said, e.Event) else None
