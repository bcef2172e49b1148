"""When landing would make another tree than the judged one: verifying that, and whether consent holds."""

from collections import Counter

from ...domain.candidate import Candidate
from ...domain.errors import Refusal
from ...domain.text import one_line, some
from ...domain.verdict import WORST_FIRST, Finding, Judgement
from ...workspace import trees
from ...workspace.delivery import Delivery
from ...workspace.threads import in_thread
from ...workspace.worktree import holder_of
from ..lanes.combine import verify
from ..runner.context import Run
from .land import refuse_clashes
from .target import Target, on_own_edits


async def carry_over(run: Run, candidate: Candidate, target: Target) -> Candidate:
    """The same change on top of the target, verified there."""
    own_edits = on_own_edits(run.state, candidate)
    moved = await in_thread(_merged, run, candidate, target, own_edits)
    why = "Without your uncommitted edits" if own_edits else f"{target.label} has moved. On top of it"
    way_out = "Use --apply, or commit your edits first." if own_edits else ""
    moved = await verify_again(run, candidate, moved, why, way_out)
    if not await in_thread(
        trees.same_change, run.repo, (candidate.base, candidate.tree), (moved.base, moved.tree)
    ):
        raise Refusal(f"{why} the change is not the one that you saw. {look_again(run)}")
    return moved


def _merged(run: Run, candidate: Candidate, target: Target, own_edits: bool) -> Candidate:
    try:
        tree = trees.merge(run.repo, candidate.base, target.parent, candidate.tree)
    except trees.Conflict as conflict:
        raise Refusal(
            f"The change builds on your uncommitted edits in {some(conflict.paths)}, and a commit never "
            "takes those in. Use --apply, or commit your edits first."
            if own_edits
            else f"{target.label} has moved, and conflicts with this change in {some(conflict.paths)}. "
            f"`twokey update {run.id}` has the agent resolve that; --branch NAME commits it on a new branch."
        ) from None
    files = trees.changes(run.repo, target.parent, tree)
    if not files:
        raise Refusal(f"{target.label} holds this change already. Close it with `twokey reject {run.id}`.")
    if not (target.new or target.uncommitted) and (holder := holder_of(run.repo, target.branch)):
        refuse_clashes(Delivery(run.repo, holder, target.parent, tree), staged=True)
    return candidate.but(tree=tree, base=target.parent, files=files)


async def verify_again(run: Run, old: Candidate, new: Candidate, why: str, way_out: str = "") -> Candidate:
    """Consent carries over only where the gate has nothing new to say."""
    assert old.judgement
    judgement = await verify(run, new.but(judgement=None), for_landing=True)
    news = _new_findings(old.judgement, judgement)
    if news or WORST_FIRST.index(judgement.verdict) < WORST_FIRST.index(old.judgement.verdict):
        detail = f": {one_line(news[0].message, 200).rstrip('.')}" if news else ""
        verdict = judgement.verdict.replace("needs_review", "in need of review")
        if not way_out:
            way_out = _after_rejection(run) if judgement.verdict == "rejected" else look_again(run)
        raise Refusal(f"{why} the change is {verdict}{detail}. Nothing was committed. {way_out}")
    return new.but(judgement=judgement)


def _new_findings(old: Judgement, new: Judgement) -> list[Finding]:
    seen = Counter((finding.kind, finding.path) for finding in old.findings if finding.level != "note")
    news = []
    for finding in new.findings:
        seen[finding.kind, finding.path] -= finding.level != "note"
        if finding.level != "note" and seen[finding.kind, finding.path] < 0:
            news.append(finding)
    return news


def _after_rejection(run: Run) -> str:
    return (
        f"Mend the cause and accept again, send it back with `twokey requeue {run.id}`, "
        "or take it anyway with --override REASON."
    )


def look_again(run: Run) -> str:
    return f"Look at it with `twokey review {run.id}`, then accept again."
