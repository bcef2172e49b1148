"""Delegations that ended with a finding, written straight into a real store."""

from twokey.domain import events as e
from twokey.domain.attempt import Result
from twokey.domain.brief import Brief
from twokey.domain.route import Choice, Route
from twokey.domain.verdict import Finding, Judgement

from .history import Story

AGENT = Route(provider="mine", model="default")


def had_gap(
    store,
    git_dir,
    kind,
    *,
    delegations=3,
    attempts=1,
    level="reject",
    verdict="rejected",
    route=AGENT,
    message="No.",
):
    """Gives the last delegation's id."""
    judgement = Judgement(
        tree="1", verdict=verdict, findings=(Finding(kind=kind, level=level, message=message),)
    )
    attempt = (
        e.AttemptStarted(
            lane="main", choice=Choice(route=route, chosen_by="learned"), brief=Brief(text=""), base="0"
        ),
        e.AttemptEnded(lane="main", result=Result(outcome=verdict, judgement=judgement)),
    )
    return [Story(store, git_dir=str(git_dir)).add(*attempt * attempts).id for _ in range(delegations)][-1]
