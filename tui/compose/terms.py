"""What approving a proposal would fix, in words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.widget import Widget

from ...coordinator.api.plans import advise
from ...coordinator.api.routing import Outlook
from ...domain.dial import Dial
from ...domain.plan import Check, Lane, Plan
from ...domain.terms import Proposal
from ...domain.text import clip, count, dollars, some
from ..literal import ACCENT, MUTED, WARN, Part, joined, lines
from ..prose import Paragraph, labelled

_LONGEST_SHOWN = 120_000


class Proposed(NamedTuple):
    """All that one approval would start."""

    proposals: list[Proposal]
    dirty: list[str]
    outlooks: list[Outlook]
    """One for each point of the dial, over all the proposals. Empty when no agent works."""
    dial: Dial

    @property
    def total(self) -> str:
        cost = next((outlook.cost for outlook in self.outlooks if outlook.dial == self.dial), "")
        return f"in all: {cost}" if cost and self.proposals[1:] else cost

    @property
    def dial_matters(self) -> bool:
        differs = len({outlook.words for outlook in self.outlooks}) > 1
        return differs and any(outlook.has_choice for outlook in self.outlooks)


def commands(proposal: Proposal) -> Iterator[Widget]:
    """The warnings, and what will run."""
    advice, preparation = advise(proposal.plan), proposal.terms.preparation
    # Uncommitted edits get a line of their own, which names the key in place of the flag.
    yield from (Paragraph((f"▲ {text}", WARN)) for text in proposal.warnings if "--from" not in text)
    if not advice.delegate:
        yield Paragraph((f"▲ {advice.reason}", WARN))
    yield from labelled("Setup", [_command(preparation.setup)] if preparation.setup else [])
    yield from labelled("Checks", _checks(proposal))


def facts(proposal: Proposal, offer: Proposed) -> Iterator[Widget]:
    plan, terms = proposal.plan, proposal.terms
    yield from labelled("Starts from", [_start(proposal, offer.dirty)])
    yield from labelled("Routing", list(_dial(offer)))
    each = f"{count(terms.attempts, 'attempt')} a lane, {terms.timeout_s / 60:.3g} min each"
    budget = "for each task" if offer.proposals[1:] else "in all"
    yield from labelled("Limits", [f"{each}, {dollars(terms.budget_usd)} {budget}"])
    yield from labelled("Copies", terms.preparation.copies)
    yield from labelled("Links", terms.preparation.links)
    yield from labelled("Excused", [some(terms.known_failures)] if terms.known_failures else [])
    yield from labelled("Fallbacks", [_fallbacks(lane) for lane in plan.lanes if lane.fallbacks])
    yield from labelled("Review", ["A second agent reads each change."] if terms.second_opinion else [])
    yield from labelled("Cluster", [terms.cluster] if terms.cluster else [])
    yield Paragraph("What the agent is told", "heading label")
    yield Paragraph((clip(plan.goal, _LONGEST_SHOWN), "bold"))
    if plan.background:
        yield Paragraph(clip(plan.background, _LONGEST_SHOWN))
    yield from labelled("Constraints", plan.constraints)
    yield from labelled("Rules", terms.rules)
    if told := [part for lane in plan.lanes for part in _lane(plan, lane) if part is not None]:
        yield Paragraph(lines(told))


def _dial(offer: Proposed) -> Iterator[Part]:
    if offer.outlooks and offer.proposals[1:]:
        yield "The chance that all pass, and their total cost:", MUTED
    for outlook in offer.outlooks:
        if not offer.dial_matters:
            if outlook.dial == offer.dial:
                yield outlook.words
        elif outlook.dial == offer.dial:
            yield joined((f"▸ {outlook.dial:<10}", f"bold {ACCENT}"), outlook.words)
        else:
            yield f"  {outlook.dial:<10}{outlook.words}", MUTED
    if offer.outlooks and all(outlook.is_guess for outlook in offer.outlooks):
        yield "A guess, until twokey has seen some results.", MUTED


def _lane(plan: Plan, lane: Lane) -> Iterator[Part]:
    if plan.lanes[1:]:
        yield ""
        yield joined((lane.name, "bold"), lane.goal, by="  ")
    else:
        yield lane.goal
    yield from (f"{number}. {step}" for number, step in enumerate(lane.steps, 1))
    if lane.scope:
        yield joined(("May change: ", MUTED), ", ".join(lane.scope))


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
    rows = [_command(check.run, ", ".join([*names, *_options(check)])) for check, names in users.items()]
    if bare := [lane.name for lane in editing if not plan.checks_of(lane)]:
        rows.append((f"None for {some(bare)}: it can't end verified.", WARN))
    return rows


def _options(check: Check) -> list[str]:
    return [word for word, on in (("final", check.final), ("exclusive", check.exclusive)) if on]


def _fallbacks(lane: Lane) -> str:
    routes = (" · ".join(map(str, wish.fixed.values())) for wish in lane.fallbacks)
    return f"{lane.name}: {', then '.join(routes)}"
