"""A report, and a proposal, as text for a terminal."""

import os
import shlex
from collections.abc import Iterable, Sequence

import click

from ..coordinator.api import Client
from ..coordinator.api.export import drift_words
from ..coordinator.api.reports import (
    attempts_line,
    changed_title,
    cost,
    in_result,
    landed,
    seconds_of,
    size,
    size_of,
    title,
    uncertain,
    verified,
)
from ..domain.delegation import Delegation
from ..domain.lane import LaneState
from ..domain.lines import LINE_WORDS, Place
from ..domain.terms import Proposal
from ..domain.text import clip, count, dollars, one_line, some, visible
from ..domain.words import named_status, shown_name
from .common import note

_MOST_ITEMS = 30
_LEVELS = {"reject": ("✘", "red"), "review": ("!", "yellow"), "note": ("·", None)}
_VERDICT_COLOURS = {"verified": "green", "rejected": "red"}


def _styled(text: str, colour: str | None = None, bold: bool = False) -> str:
    return visible(text) if os.environ.get("NO_COLOR") else click.style(visible(text), fg=colour, bold=bold)


def _section(heading: str, items: Iterable[tuple[str, str | None, str]]) -> None:
    items = list(items)
    if not items:
        return
    click.echo("\n" + _styled(heading, bold=True))
    for sign, colour, text in items[:_MOST_ITEMS]:
        body = visible(clip(text.strip(), 3000)).replace("\n", "\n    ")
        click.echo(f"  {_styled(sign, colour)} {body}")
    if len(items) > _MOST_ITEMS:
        click.echo(f"    … and {len(items) - _MOST_ITEMS:,} more; --json has them all")


def print_text_report(d: Delegation, client: Client) -> None:
    if d.planning:
        from .planning_report import print_planning

        print_planning(d)
        return
    conflicts = client.drift(d).conflicts
    _print_heading(d, conflicts)
    if d.proposal.hardened_by:
        click.echo(visible(f"Hardened by {d.proposal.hardened_by}: {d.proposal.bundle}"))
    files = d.candidate.files if d.candidate else ()
    marks, drift = d.lines.marks if d.lines else [], drift_words(client, d)
    _section("The branch has moved", (("!", "yellow", text) for text in drift))
    _section("Landed", (("·", None, text) for text in landed(d)))
    _section(changed_title(d), (("·", None, f"{one_line(f.path)}  {f.extent}") for f in files))
    _section("Verified", (("✔", "green", text) for text in verified(d)))
    _section("Findings", ((*_LEVELS[found.level], found.message) for found in d.findings))
    _section("Lines to read", ((_sign(x), "yellow", f"{x.label}: {LINE_WORDS[x.status]}") for x in marks))
    _section("Uncertain", (("?", "yellow", text) for text in uncertain(d)))
    if not d.proposal.existing:
        _section("Lanes", (("·", None, _lane(d, lane)) for lane in d.lanes))
    for lane in d.leading:
        if lane.spec.read_only and lane.last and lane.verdict and d.proposal.kind == "work":
            whose = f" of {name}" if (name := shown_name(d, lane)) else ""
            click.echo(f"\n{_styled(f'Answer{whose}, unchecked', bold=True)}\n{visible(lane.last.answer)}")
    if steps := next_steps(d, conflicts=bool(conflicts)):
        click.echo("\nNext: " + visible("  or  ".join(steps)))


def _sign(mark: Place) -> str:
    return "○" if mark.status == "not_run" else "~"


def _print_heading(d: Delegation, conflicts: Sequence[str]) -> None:
    parts = [title(d), d.lines.summary if d.lines else "", "conflicts with its branch" if conflicts else ""]
    colour = "yellow" if conflicts else _VERDICT_COLOURS.get(d.verdict or "", "yellow")
    click.echo(_styled(" · ".join(filter(None, parts)), colour, True))
    spent = "" if d.proposal.existing else cost(d)
    click.echo(" · ".join(filter(None, (d.id, one_line(d.plan.goal, 200), size(d), spent))))


def _lane(d: Delegation, lane: LaneState) -> str:
    claim = lane.claim
    lines = [named_status(d, lane), attempts_line(lane)]
    if lane.spec.best_of > 1 and lane.verdict:
        if lane.open and in_result(d, lane):
            lines[0] += ", picked"
        lines.append(_merits(lane))
    if claim:
        lines += [f"deviation: {text}" for text in claim.deviations]
        lines += [f"alternative: {text}" for text in claim.alternatives]
        if claim.scope:
            lines.append(f"asks for scope: {some(claim.scope)}")
    return "\n".join(filter(None, lines))


def _merits(lane: LaneState) -> str:
    """What tells the contenders of a best-of lane apart."""
    findings = count(sum(found.level != "note" for found in lane.findings), "finding")
    facts = (size_of(lane.files), findings, dollars(lane.usage.cost_usd), f"{seconds_of(lane):.0f} s")
    return " · ".join(filter(None, facts))


def next_steps(d: Delegation, *, conflicts: bool = False) -> list[str]:
    if d.state in ("queued", "running"):
        return [f"twokey wait {d.id}", f"twokey diff {d.id}"]
    if d.proposal.existing:
        return [f"twokey review {d.id}"]
    if d.ending:
        return [f"twokey resume {d.id}"] if d.ending == "cancelled" else []
    if conflicts:
        return [f"twokey update {d.id}"]
    mend = [f"twokey recheck {d.id}"] if d.verdict == "unverified" else []
    if d.state == "awaiting_consent":
        reviewed = "" if d.verdict == "verified" else " --reviewed"
        push = " --push" if d.following_up else ""
        return [*mend, f"twokey review {d.id}", f"twokey accept {d.id}{reviewed}{push}"]
    if any(lane.obstacle for lane in d.lanes):
        return [*mend, f"twokey reject {d.id}"]
    stuck = next((lane for lane in d.required if lane.needs_user), None)
    which = f" --lane {shlex.quote(stuck.name)}" if stuck and len(d.lanes) > 1 else ""
    if stuck and stuck.outcome == "asked":
        return [f"twokey steer {d.id}{which} -m ANSWER"]
    if d.over_budget:
        return [f"twokey {'requeue' if d.verdict else 'resume'} {d.id} --budget USD"]
    by_hand = stuck and stuck.last and stuck.last.by_hand
    sent_back = d.verdict == "rejected" or (stuck and stuck.outcome in ("objected", "gave_up"))
    again = f"requeue {d.id}{which} -m FEEDBACK" if sent_back and not by_hand else f"resume {d.id}"
    return [f"twokey {again}", f"twokey reject {d.id}{which}"]


def note_proposal(proposal: Proposal) -> None:
    """What running the command approves."""
    plan, terms = proposal.plan, proposal.terms
    checks = [*(plan.checks or ()), *(check for lane in plan.lanes for check in lane.checks or ())]
    attempts = count(terms.attempts, "attempt")
    if not proposal.existing:
        note(f"limits: {attempts} of {terms.timeout_s:g} s, {dollars(terms.budget_usd)} in all")
    if terms.preparation.setup:
        note(f"setup: {terms.preparation.setup}")
    for command in dict.fromkeys(check.run for check in checks):
        note(f"check: {command}")
    for warning in proposal.warnings:
        note(f"note: {warning}")
