"""A planner's draft, with what the user had set in the form."""

from ...domain.plan import Check, Lane, Plan


def with_own(draft: Plan, own: Plan) -> Plan:
    """The planner may reword the goal and the steps, and split the work. To the rest it only adds."""
    heirs = {lane.name: lane for lane in own.lanes}
    if len(own.lanes) == len(draft.lanes) == 1:
        heirs = {draft.lanes[0].name: own.lanes[0]}
    names = {lane.name for lane in draft.lanes}
    orphaned = [check for name, lane in heirs.items() if name not in names for check in lane.checks or ()]
    background = [] if own.background.strip() in draft.background else [own.background.strip()]
    return draft.but(
        background="\n\n".join(filter(None, [*background, draft.background])),
        checks=_checks((*(own.checks or ()), *orphaned), draft.checks),
        constraints=tuple(dict.fromkeys((*own.constraints, *draft.constraints))),
        tags=own.tags or draft.tags,
        lanes=tuple(_lane(lane, heirs[lane.name]) if lane.name in heirs else lane for lane in draft.lanes),
    )


def _lane(draft: Lane, own: Lane) -> Lane:
    return draft.but(scope=own.scope or draft.scope, checks=_checks(own.checks or (), draft.checks))


def _checks(own: tuple[Check, ...], drafted: tuple[Check, ...] | None) -> tuple[Check, ...] | None:
    commands = {check.run: check for check in own}
    return (*commands.values(), *(x for x in drafted or () if x.run not in commands)) if own else drafted
