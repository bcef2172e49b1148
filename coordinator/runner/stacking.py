"""A delegation that starts from another's result, which is on no branch until that one has landed."""

from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.events import CandidateFormed, Rebased
from ...domain.requests import Accept
from ...workspace.commits import tip_of
from ...workspace.repo import Repo
from ...workspace.threads import in_thread
from ..landing.conditions import consented
from ..landing.target import Target, usual_branch
from ..starting_point import result_as_commit
from .context import Run


def unlanded_base(run: Run) -> str | None:
    """Today's result of the delegation below this one, while that is still open."""
    below = run.store.load(run.state.stacked_on) if run.state.stacked_on else None
    if below is None or below.ending:
        return None
    if not below.consentable:
        raise Refusal(f"This starts from {below.id}, which has no result at the moment. Finish that first.")
    return result_as_commit(run.repo, below)


async def unstacked(run: Run, request: Accept) -> Accept:
    """The same consent, to the change on top of the real commit of the delegation below it."""
    from ..landing.reverify import carry_over

    d, repo = run.state, run.repo
    if d.stacked_on is None or d.ending:
        return request
    candidate, below = consented(d, request), run.store.load(d.stacked_on)
    if below.ending == "applied" and not below.undone:
        if request.apply:
            return request
        raise Refusal(
            f"This starts from {below.id}, which is not committed. Commit that, then `twokey update {d.id}`."
        )
    if below.ending != "committed" or below.undone or below.commit is None:
        fix = (
            f"`twokey update {d.id}` moves it onto the branch alone" if below.ending else "Accept that first"
        )
        raise Refusal(f"This starts from {below.id}, which has not landed. {fix}.")
    base = await in_thread(_commit_to_follow, repo, d, below.commit)
    if await in_thread(repo.tree_of, base) != await in_thread(repo.tree_of, candidate.base):
        candidate = await carry_over(run, candidate, Target(usual_branch(below), base, new=True))
    await in_thread(repo.keep, d.id, base)
    run.record(Rebased(base=base), CandidateFormed(candidate=candidate.but(base=base)))
    return request.but(tree=candidate.tree)


def _commit_to_follow(repo: Repo, d: Delegation, landed: str) -> str:
    """The branch's tip if the commit is on it, which spares the gate a run on the commit in between."""
    tip = tip_of(repo, usual_branch(d))
    return tip if tip and repo.is_ancestor(landed, tip) else landed
