"""Writes the events of attempts straight into a real store, for tests that need a route's record."""

from itertools import count

from twokey.domain import events as e
from twokey.domain.activity import Fault, Usage
from twokey.domain.attempt import Handback, Result
from twokey.domain.brief import Brief
from twokey.domain.candidate import Landing
from twokey.domain.claim import Claim
from twokey.domain.plan import Plan
from twokey.domain.route import Choice, Route
from twokey.domain.terms import Proposal
from twokey.domain.verdict import WORST_FIRST, Judgement

_ids = count(1)


def route(label):
    """From `provider`, `provider/model` or `provider/model/reasoning`."""
    provider, model, reasoning = [*label.split("/"), None, None][:3]
    return Route(provider=provider, model=model or "default", reasoning=reasoning)


class Story:
    """One delegation."""

    def __init__(self, store, tags=(), *, kind="work", git_dir="/shop/.git", **lane):
        self.store, self.id = store, f"{next(_ids):08x}"
        plan = Plan.model_validate({"goal": "Fix it.", "tags": list(tags), **lane})
        proposal = Proposal(
            kind=kind, repo="/shop", git_dir=git_dir, branch="main", head="0", base="0", plan=plan
        )
        self.add(e.Opened(proposal=proposal))
        if kind != "work":
            self.add(e.LaneAdded(spec=plan.lanes[0]))

    def add(self, *events):
        self.store.append(self.id, *events)
        return self

    def attempt(self, who, outcome, *, lane="main", usd=None, claims=True, fault="error", resets_at=None):
        judged = outcome in WORST_FIRST
        result = Result(
            outcome=outcome,
            judgement=Judgement(tree="1", verdict=outcome) if judged else None,
            fault=Fault(kind=fault, message="No.", resets_at=resets_at)
            if outcome == "provider_failed"
            else None,
        )
        claim = Claim(decision="implemented") if judged and claims else None
        choice = Choice(route=route(who) if isinstance(who, str) else who, chosen_by="learned")
        return self.add(
            e.AttemptStarted(lane=lane, choice=choice, brief=Brief(role="implement", text=""), base="0"),
            e.Spent(lane=lane, usage=Usage(cost_usd=usd)),
            e.HandedBack(lane=lane, handback=Handback(tree="1", claim=claim, finished=judged)),
            e.AttemptEnded(lane=lane, result=result),
        )

    def queue(self, why, lane="main"):
        return self.add(e.LaneQueued(lane=lane, why=why))

    def accept(self, lane="main"):
        return self.add(e.Landed(landing=Landing(tree="1", parent="0", lanes=(lane,), commit="c")))

    def undo(self):
        return self.add(e.Landed(landing=Landing(tree="0", parent="c", lanes=(), commit="d", reverts="c")))

    def discard(self):
        return self.add(e.Closed(state="discarded"))


def teach(store, who, passes=0, fails=0, tags=(), usd=None):
    """First attempts, with the failures spread evenly among the passes."""
    total = passes + fails
    for n in range(total):
        failed = (n + 1) * fails // total > n * fails // total
        Story(store, tags).attempt(who, "rejected" if failed else "verified", usd=usd)
