"""When consent counts: it is to one tree, and must answer that tree's verdict."""

from ...domain.candidate import Candidate, Landing
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.requests import Accept
from ...domain.text import one_line, some


def earlier_landing(d: Delegation, request: Accept) -> Landing | None:
    """The landing that has answered this consent already."""
    made = [each for each in d.landings if not each.reverts]
    if made and d.ending in ("committed", "applied"):
        if (made[-1].commit or made[-1].tree) in d.reverted:
            raise Refusal(f"This change was accepted and then undone. Do it anew with `twokey rerun {d.id}`.")
        return made[-1]
    return next((each for each in made if each.tree == request.tree), None)


def retried(d: Delegation, request: Accept, tree: str | None) -> Delegation | None:
    """The state before a landing that the gate rejected, if `request` for `tree` tries that once more."""
    before = d.retryable
    if before is None or d.ending or request.override or not before.tree.startswith((tree or "").lower()):
        return None
    return d.but(candidate=before, consented=None)


def consented(d: Delegation, request: Accept) -> Candidate:
    """The candidate, if `request` is enough to land it."""
    candidate = candidate_of(d)
    if candidate.tree != request.tree:
        raise Refusal(
            f"The change is not the one that you saw: its tree is now {candidate.tree[:10]}. "
            f"Look at it with `twokey review {d.id}`, then accept again."
        )
    if request.apply and (request.branch or request.push or request.pr):
        raise Refusal("--apply makes no commit, so it can't go with --branch, --push or --pr.")
    if candidate.judgement is None:
        raise Refusal(f"The gate has not judged this change yet. Wait with `twokey wait {d.id}`.")
    verdict, overridden = candidate.judgement.verdict, bool((request.override or "").strip())
    found = some((one_line(each.message, 100).rstrip(".") for each in d.findings if each.level != "note"), 3)
    found = f": {found}" if found else ""
    if request.if_verified and verdict != "verified":
        raise Refusal(f"The change ended {verdict}, not verified{found}. Nothing was committed.")
    if verdict == "rejected" and not overridden:
        raise Refusal(
            f"The gate rejected this change{found}. Send it back with `twokey requeue {d.id}`, "
            "or take it anyway with --override REASON."
        )
    if verdict != "verified" and not (request.reviewed or overridden):
        state = "is unverified" if verdict == "unverified" else "needs review"
        raise Refusal(f"This change {state}{found}. Once you have read it, accept with --reviewed.")
    return candidate


def candidate_of(d: Delegation) -> Candidate:
    if d.ending:
        fix = (
            f" Bring it back with `twokey requeue {d.id}`." if d.ending in ("discarded", "cancelled") else ""
        )
        raise Refusal(f"This delegation is {d.ending}, so there is nothing to accept.{fix}")
    if d.candidate is None and d.combine_failure:
        raise Refusal(f"{d.combine_failure.message} Accept some of the lanes with --lane NAME.")
    if d.candidate is None and any(lane.active for lane in d.lanes):
        part = ", or take some lanes with --lane NAME" if len(d.lanes) > 1 else ""
        raise Refusal(f"It is still at work. Wait with `twokey wait {d.id}`{part}.")
    if d.candidate is None:
        ready = [lane.name for lane in d.leading if lane.verdict not in (None, "rejected") and lane.files]
        fix = (
            f"Take what is ready with --lane {' --lane '.join(ready)}"
            if ready
            else f"See `twokey show {d.id}`"
        )
        raise Refusal(f"There is no complete change to accept. {fix}.")
    if not d.candidate.files:
        raise Refusal("Nothing has changed, so there is nothing to accept.")
    return d.candidate
