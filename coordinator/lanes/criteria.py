"""What the gate holds a lane, and a candidate, to. All of it follows from the approved plan and terms."""

from collections.abc import Iterable

from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.plan import Check, Lane
from ...domain.verdict import Criteria


def _common(d: Delegation, base: str, checks: Iterable[Check], tags: Iterable[str]) -> Criteria:
    return Criteria(
        base=base,
        checks=tuple(dict.fromkeys(checks)),
        # What follows up on a pull request mends a fix that was proved already.
        tags=tuple(tag for tag in dict.fromkeys(tags) if not (tag == "bugfix" and d.following_up)),
        preparation=d.terms.preparation,
        known_failures=d.terms.known_failures,
        check_timeout_s=d.terms.check_timeout_s,
        require_tested=d.terms.require_tested,
    )


def lane_criteria(d: Delegation, lane: Lane, base: str) -> Criteria:
    plan = d.plan
    checks = plan.checks_of(lane)
    rivals = {other.name for other in _beside(d, lane)}
    siblings = any(each.open and each.spec.name in rivals for each in d.lanes)
    own = [check for check in checks if lane.read_only or not check.final]
    return _common(d, base, own, plan.tags_of(lane)).but(
        scope=lane.scope,
        wants_records=plan.evidence,
        tags_inferred=lane.name in d.terms.inferred_tags,
        goal="\n".join((plan.goal_of(lane), *lane.steps)),
        read_only=lane.read_only,
        may_be_empty=d.proposal.origin == "mcp" and not checks,
        shared_checks=tuple(check.run for check in own if siblings and _is_shared(d, lane, check)),
    )


def _is_shared(d: Delegation, lane: Lane, check: Check) -> bool:
    return check in (d.plan.checks or ()) or any(
        check in d.plan.checks_of(other) for other in _beside(d, lane)
    )


def _beside(d: Delegation, lane: Lane) -> list[Lane]:
    """The editing lanes whose work this one's checkout lacks."""
    apart = {lane.name, *d.plan.before(lane.name)}
    return [other for other in d.plan.lanes if other.name not in apart and not other.read_only]


def candidate_criteria(d: Delegation, candidate: Candidate) -> Criteria:
    """The whole plan's checks. Scope was judged lane by lane, and the parent may patch anywhere."""
    plan, lanes = d.plan, [d.lane(name).spec for name in candidate.lanes]
    checks = [*(plan.checks or ()), *(check for lane in lanes for check in plan.checks_of(lane))]
    fixes = {lane.name for lane in lanes if "bugfix" in plan.tags_of(lane)}
    return _common(d, candidate.base, checks, (tag for lane in lanes for tag in plan.tags_of(lane))).but(
        tags_inferred=fixes <= set(d.terms.inferred_tags),
        goal="\n".join(text for lane in lanes for text in (plan.goal_of(lane), *lane.steps)),
    )
