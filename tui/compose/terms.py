"""What approving a proposal would fix, in words."""

from collections.abc import Iterator, Sequence

from textual.widget import Widget

from ...coordinator.api.plans import advise
from ...domain.activity import total_cost
from ...domain.plan import Check, Lane, contenders
from ...domain.route import Choice
from ...domain.terms import Proposal
from ...domain.text import clip, count, dollars, one_line, some
from ..literal import ACCENT, GOOD, MUTED, WARN, Part, joined, lines
from ..prose import Paragraph, labelled
from ..signs import reason_words, route_words
from ..spans import Row, spread

_MOST_SPELT_OUT = 12

Seat = tuple[str, Lane, Choice | None]
"""A lane or best-of contender: its name, its part of the plan, and its first route."""


def seats(lanes: Sequence[Lane], routes: dict[str, Choice]) -> list[Seat]:
    return [(name, lane, routes.get(name)) for lane in lanes for name in contenders(lane)]


def seat_rows(seat: Seat, width: int) -> list[Row]:
    name, lane, choice = seat
    notes = [word for word, on in (("read-only", lane.read_only), ("optional", lane.optional)) if on]
    route = "by hand" if lane.by_hand else route_words(choice.route, width - len(name) - 16) if choice else ""
    cost = _about(choice.expected_cost_usd) if choice and not lane.by_hand else ""
    where = " · ".join([*notes, _scope(lane, 3)])
    where = one_line(where, width // 2)
    why = reason_words(choice, width - len(where) - 2) if choice else ""
    return [
        spread(((f"{one_line(name)}  ", "bold"), (one_line(route), ACCENT)), ((cost, ""),), width),
        spread(((why, MUTED),), ((where, MUTED),), width),
    ]


def _about(amount: float | None) -> str:
    return dollars(None) if amount is None else f"about {dollars(amount)}" if amount else "free"


def expected(proposal: Proposal) -> str:
    costs = [choice.expected_cost_usd for choice in proposal.routes.values()]
    total = total_cost(costs)
    return f"{dollars(total)} and more" if total is not None and None in costs else _about(total)


def facts(proposal: Proposal, dirty: Sequence[str]) -> Iterator[Widget]:
    plan, terms, advice = proposal.plan, proposal.terms, advise(proposal.plan)
    # Uncommitted edits get a line of their own, which names the key in place of the flag.
    yield from (Paragraph((f"▲ {text}", WARN)) for text in proposal.warnings if "--from" not in text)
    yield from labelled(
        "Advice", [("✔ " + advice.reason, GOOD) if advice.delegate else ("▲ " + advice.reason, WARN)]
    )
    yield from labelled("Starts from", [_start(proposal, dirty)])
    yield from labelled("Setup", [_command(terms.preparation.setup)] if terms.preparation.setup else [])
    yield from labelled("Copies", terms.preparation.copies)
    yield from labelled("Links", terms.preparation.links)
    yield from labelled("Checks", _checks(proposal))
    yield from labelled("Constraints", [clip(text, 2000) for text in plan.constraints])
    yield from labelled("Excused", [some(terms.known_failures)] if terms.known_failures else [])
    yield from labelled("Fallbacks", [_fallbacks(lane) for lane in plan.lanes if lane.fallbacks])
    each = f"{count(terms.attempts, 'attempt')} a lane, {terms.timeout_s / 60:.3g} min each"
    yield from labelled("Limits", [f"{each}, {dollars(terms.budget_usd)} in all"])
    yield from labelled("Review", ["A second agent reads each change."] if terms.second_opinion else [])
    yield from labelled("Cluster", [terms.cluster] if terms.cluster else [])
    yield from labelled("Rules", terms.rules)
    yield from labelled("Tags", [", ".join(tags)] if (tags := _tags(proposal)) else [])
    for lane in plan.lanes[:_MOST_SPELT_OUT]:
        if lane.steps or lane.goal or lane.scope:
            yield Paragraph(joined((lane.name, "bold"), lane.goal, by="  "), "heading")
            steps = (f"{n}. {clip(step, 2000)}" for n, step in enumerate(lane.steps, 1))
            yield Paragraph(lines([*steps, f"Scope: {_scope(lane, 50)}"]), "muted")


def _scope(lane: Lane, most: int) -> str:
    return some(lane.scope, most) or "whole repository"


def _tags(proposal: Proposal) -> list[str]:
    plan = proposal.plan
    return list(dict.fromkeys(tag for lane in plan.lanes for tag in plan.tags_of(lane)))


def _start(proposal: Proposal, dirty: Sequence[str]) -> Part:
    head = f"{proposal.branch or 'detached HEAD'} at {proposal.head[:7]}"
    edits = f"your {count(len(dirty), 'uncommitted edit')}"
    if proposal.from_worktree:
        return joined(head, (f", with {edits}", ACCENT), (f" ({some(dirty, 3)})", MUTED))
    return joined(head, (f", without {edits}", WARN), (". w includes them.", MUTED)) if dirty else head


def _command(text: str, note: str = "") -> Part:
    return joined(("$ ", MUTED), (text, "bold"), (f"  ({note})", MUTED) if note else None)


def _checks(proposal: Proposal) -> list[Part]:
    plan = proposal.plan
    editing = [lane for lane in plan.lanes if not lane.read_only]
    users: dict[Check, list[str]] = {check: [] for check in (plan.checks or () if editing else ())}
    for lane in plan.lanes:
        for check in lane.checks or ():
            if check not in (plan.checks or ()) or not editing:
                users.setdefault(check, []).append(lane.name)
    rows = [
        _command(check.run, ", ".join([*names, *["final"] * check.final, *["exclusive"] * check.exclusive]))
        for check, names in users.items()
    ]
    if bare := [lane.name for lane in editing if not plan.checks_of(lane)]:
        rows.append((f"None for {some(bare)}: it can't end verified.", WARN))
    return rows


def _fallbacks(lane: Lane) -> str:
    routes = (" · ".join(map(str, wish.fixed.values())) for wish in lane.fallbacks)
    return f"{lane.name}: {', then '.join(routes)}"
