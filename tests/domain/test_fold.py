"""The fold, over any sequence of events that a runner could write."""

import json

from hypothesis import given
from hypothesis import strategies as st

from twokey.coordinator.report import report
from twokey.domain import events as e
from twokey.domain.activity import Fault, Usage
from twokey.domain.attempt import Handback, Result
from twokey.domain.brief import Brief
from twokey.domain.candidate import Candidate, Landing
from twokey.domain.change import FileChange
from twokey.domain.claim import Claim
from twokey.domain.fold import apply, fold
from twokey.domain.plan import Plan
from twokey.domain.requests import Cancel
from twokey.domain.route import Choice, Route
from twokey.domain.terms import Proposal
from twokey.domain.verdict import WORST_FIRST, GateStep, Judgement

LANES = [{"name": "a", "best_of": 2}, {"name": "b", "optional": True}, {"name": "c", "read_only": True}]
CHOICE = Choice(route=Route(provider="p", model="m"), chosen_by="learned")
FILES = (FileChange(path="x", status="added", added=1),)
STOPS = ("objected", "gave_up", "asked", "timed_out", "over_budget", "cancelled", "interrupted")


def lane_moves(lane):
    name = lane.name
    if lane.status == "queued":
        yield e.AttemptStarted(lane=name, choice=CHOICE, brief=Brief(text="x"), base="base")
        yield e.LaneStopped(lane=name, reason="No.", cancelled=True)
    if lane.status == "working":
        yield e.Spent(lane=name, usage=Usage(cost_usd=0.25))
        yield e.Stalled(lane=name)
        yield e.HandedBack(
            lane=name, handback=Handback(tree=name, files=FILES, claim=Claim(decision="implemented"))
        )
        yield e.AttemptEnded(
            lane=name, result=Result(outcome="provider_failed", fault=Fault(kind="auth", message="x"))
        )
    if lane.status == "judging":
        yield e.GateStepped(lane=name, step=GateStep(name="check", status="running"))
        for outcome in (*WORST_FIRST, *WORST_FIRST, *STOPS):
            judgement = Judgement(tree=name, verdict=outcome) if outcome in WORST_FIRST else None
            yield e.AttemptEnded(lane=name, result=Result(outcome=outcome, judgement=judgement))
    if lane.status == "stopped":
        yield from (e.LaneQueued(lane=name, why=why) for why in ("gap", "feedback"))
        yield e.LaneDropped(lane=name)


def moves(d):
    yield e.Requested(request=Cancel())
    if not d.driven:
        yield from [e.RunnerStarted(pid=1)] * 5
        return
    yield from (e.Settled(request=ask.seq, ok=True) for ask in d.pending)
    if d.ending:
        yield e.Reopened() if d.ending == "discarded" else e.Rested()
        return
    for lane in d.lanes:
        yield from lane_moves(lane)
    judged = tuple(lane.name for lane in d.leading if lane.verdict and not lane.spec.read_only)
    if judged:
        yield e.CandidateFormed(candidate=Candidate(tree="tree", base=d.base, lanes=judged, files=FILES))
    if d.candidate:
        yield from (e.CandidateJudged(judgement=Judgement(tree="tree", verdict=each)) for each in WORST_FIRST)
    if d.consentable:
        yield from [
            e.Landed(landing=Landing(tree="tree", parent=d.base, lanes=d.candidate.lanes, commit="c"))
        ] * 3
    if not any(lane.status in ("working", "judging") for lane in d.lanes):
        yield e.Interrupted(reason="Died.")
    if not any(lane.active for lane in d.lanes):
        yield from (e.Rested(), e.Closed(state="discarded"))


@given(st.integers(1, 3), st.lists(st.integers(0, 1000), min_size=30, max_size=80))
def test_any_valid_log_folds_the_same_live_and_from_storage(lanes, picks):
    plan = Plan.model_validate({"goal": "x", "lanes": LANES[:lanes]})
    opened = e.Opened(
        proposal=Proposal(repo="r", git_dir="g", branch="main", head="base", base="base", plan=plan)
    )
    log = [e.Entry(1, "id", 1.0, opened)]
    d = fold(log)
    for seq, pick in enumerate(picks, 2):
        possible = list(moves(d))
        log.append(e.Entry(seq, "id", float(seq), possible[pick % len(possible)]))
        before, d = d, apply(d, log[-1])
        assert (d.cost_usd or 0) >= (before.cost_usd or 0)
        assert all(
            len(now.attempts) >= len(then.attempts) for now, then in zip(d.lanes, before.lanes, strict=True)
        )
        assert (d.commit is None) == (not any(isinstance(entry.event, e.Landed) for entry in log))
        if d.state == "awaiting_consent":
            assert d.candidate.judgement.verdict != "rejected"
        if isinstance(log[-1].event, e.LaneQueued):
            assert d.candidate is None
        assert json.loads(json.dumps(report(d)))["state"] == d.state
    stored = [
        entry._replace(event=e.read_event(entry.event.type, entry.event.model_dump_json())) for entry in log
    ]
    assert fold(stored) == d
