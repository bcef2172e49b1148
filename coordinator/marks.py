"""Sending the marked lines, and any counterexample that fails, back to the children."""

from ..domain.change import touched
from ..domain.delegation import Delegation
from ..domain.requests import Requeue


def marks_request(d: Delegation) -> Requeue | None:
    """Each goes to the last lane that changed its file. None when there is nothing to send."""
    if d.ending:
        return None
    order = list(d.plan.needs)
    lanes = [lane for lane in d.leading if lane.judgement and not lane.spec.read_only]
    lanes.sort(key=lambda lane: order.index(lane.spec.name))
    owners = {path: lane.name for lane in lanes for path in touched(lane.files)}
    told = {}
    for lane in lanes:
        paths = [path for path, owner in owners.items() if owner == lane.name]
        examples = lane.judgement.counterexamples if lane.judgement else ()
        parts = [
            d.lines.only(paths).feedback() if d.lines else "",
            *(each.feedback() for each in examples if each.outcome == "failed"),
        ]
        if any(parts):
            told[lane.name] = "\n\n".join(filter(None, parts))
    return Requeue(to_lanes=told) if told else None
