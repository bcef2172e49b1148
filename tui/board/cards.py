"""A lane as a card, or as one compact row."""

from collections.abc import Sequence
from typing import NamedTuple

from ...coordinator.api.feeds import Feed
from ...domain.activity import Line
from ...domain.delegation import Delegation
from ...domain.lane import LaneState, Progress
from ...domain.route import Choice
from ...domain.text import count, one_line, some
from ...domain.words import lane_reason, lane_status, shown_name
from ..literal import ACCENT, BAD, BUSY, GOOD, MUTED, WARN
from ..log_rows import changed, log_rows
from ..signs import clock, cost, lane_sign, reason_words, route_words, worked_s
from ..spans import Row, cut, fit, paragraph, spread, width_of

_STEP_SIGNS = {"running": ("…", BUSY), "passed": ("✔", GOOD), "failed": ("✘", BAD)}
_MOST_ROWS_A_LINE, _TALL = 5, 16
_RAW_CLAIM = '{"decision"'
"""The foot of a card gives the claim in words."""


class Tile(NamedTuple):
    """A lane, with the state that it was read from: the feed's own may have moved on."""

    feed: Feed
    state: Delegation
    lane: LaneState
    task: str = ""
    """What tells it apart from the lanes beside it."""

    @property
    def key(self) -> tuple[str, str]:
        return self.state.id, self.lane.name

    @property
    def name(self) -> str:
        return shown_name(self.state, self.lane)


def tiles_of(feed: Feed, *, mixed: bool) -> list[Tile]:
    """`mixed` lanes stand among those of other delegations."""
    state = feed.state
    shared = state.plan.goal if mixed else ""
    return [Tile(feed, state, lane, lane.spec.goal or shared) for lane in state.lanes]


def choice_of(lane: LaneState) -> Choice | None:
    return lane.planned or (lane.last.choice if lane.last else None)


def route_label(lane: LaneState, width: int = 200) -> str:
    choice = choice_of(lane)
    return route_words(choice.route, width) if choice else "route not chosen yet"


def step_row(progress: Progress, now: float, width: int) -> Row:
    step = progress.step
    sign, style = _STEP_SIGNS[step.status]
    timing = ""
    if step.status == "running":
        timing = clock(now - progress.started_at) + (
            f"/{clock(step.expected_s)}" if step.expected_s and step.expected_s >= 1 else ""
        )
    return spread(((f"{sign} ", style), (one_line(step.label, width), "")), ((timing, MUTED),), width)


def detail(tile: Tile) -> str:
    """What the user most needs to know about a lane, beyond its status."""
    lane = tile.lane
    if lane.active:
        if lane.ticket.why == "conflict":
            return "Resolving a conflict with the branch."
        return f"Sent back: {lane.ticket.message}" if lane.ticket.why == "gap" else ""
    if lane in tile.state.holding_up and not lane.needs_user:
        return "Later lanes wait for you. Read this one, then r lets them build on it."
    if lane.needs_user:
        return lane_reason(lane)
    open_findings = (finding.message for finding in lane.findings if finding.level != "note")
    return next(open_findings, lane.claim.summary if lane.claim else "")


def _meter(tile: Tile) -> str:
    lane, usage = tile.lane, tile.lane.usage
    spent = cost(usage.cost_usd, usage.estimated)
    return f"{clock(worked_s(lane, tile.feed.now))} {spent}".strip() if lane.attempts else ""


def facts(tile: Tile) -> str:
    lane, last = tile.lane, tile.lane.last
    number = lane.attempts_used + (lane.status in ("working", "judging"))
    parts = (
        f"attempt {number}/{tile.state.terms.attempts}" if number > 1 else None,
        f"on {last.worker}" if last and last.worker else None,
        ("no sandbox" if last.sandbox == "guard" else "sandboxed") if last else None,
        f"after {some(lane.spec.after, 3)}" if lane.spec.after else None,
        "read-only" if lane.spec.read_only else None,
        "optional" if lane.spec.optional else None,
    )
    return one_line(" · ".join(filter(None, parts)))


def _caught(lane: LaneState, width: int, most: int) -> list[Row]:
    """The latest attempt that the gate turned down, which the next one's output soon scrolls away."""
    for attempt in reversed(lane.attempts[:-1]):
        if attempt.outcome == "rejected" and attempt.judgement:
            kinds = [each.kind for each in attempt.judgement.findings if each.level == "reject"]
            claimed = any(each.kind == "claim_mismatch" for each in attempt.judgement.findings)
            why = "false claim" if claimed else next(iter(kinds), "rejected").replace("_", " ")
            return paragraph(f"✘ attempt {attempt.number}: {why}", BAD, width, most)
    return []


def _heading(tile: Tile, width: int, tall: bool) -> list[Row]:
    lane, choice = tile.lane, choice_of(tile.lane)
    rows: list[Row] = [((one_line(tile.task, 200), ""),)] if tile.task and tall else []
    if tile.name:
        rows.append(((route_label(lane, width), "bold"),))
    rows += paragraph(reason_words(choice, width, 1 + tall) if choice else "", MUTED, width, 1 + tall)
    if lane.rerouted_by and choice and not lane.spec.allows(choice.route):
        wanted = " · ".join(name if value is True else str(value) for name, value in lane.spec.fixed.items())
        rows.append(((one_line(f"next: {wanted}"), ACCENT),))
    if lane.last and (overspent := lane.last.choice.overspent(lane.last.usage.cost_usd)):
        rows += paragraph(f"▲ {overspent}", WARN, width, 2)
    rows += _caught(lane, width, 1 + tall)
    return [*rows, (("╌" * width, "$border-blurred"),)] if tall else rows


def _footing(tile: Tile, width: int, room: int) -> list[Row]:
    lane, (sign, style) = tile.lane, lane_sign(tile.lane)
    status: Row = ((f"{sign} {one_line(lane_status(lane))}", f"bold {style}"),)
    rows = [spread(status, _totals(lane, width - width_of(status)), width)]
    if (text := detail(tile)) and room > 1:
        rows += paragraph(one_line(text[:2000]), MUTED if lane.active else "", width, min(room - 1, 4))
    checked = lane.status not in ("queued", "waiting") and not lane.spec.read_only
    progress = lane.last.progress if lane.last and checked else ()
    if (
        (lines := lane.judgement and lane.judgement.lines)
        and lines.wants_tests
        and checked
        and room > len(rows)
    ):
        rows[:0] = paragraph(f"! {lines.summary}", WARN, width, min(2, room - len(rows)))
    steps = [step_row(each, tile.feed.now, width) for each in progress]
    return [*steps[max(0, len(steps) + len(rows) - room) :], *rows]


def _totals(lane: LaneState, room: int) -> Row:
    if not lane.files:
        return ()
    lines = changed(sum(file.added for file in lane.files), sum(file.removed for file in lane.files))
    choices = (((f"{count(len(lane.files), 'file')} ", MUTED), *lines), lines)
    return next((row for row in choices if width_of(row) < room), ())


def _tail(lines: Sequence[Line], width: int, room: int) -> list[Row]:
    rows: list[Row] = []
    if room <= 0:
        return rows
    for line in reversed(lines[-2 * room :]):
        if not line.text.strip():
            continue
        if line.kind != "text":
            rows[:0] = log_rows(line, width, wrap=False)
        elif not line.text.startswith(_RAW_CLAIM):
            rows[:0] = paragraph(line.text, "", width, _MOST_ROWS_A_LINE)
        if len(rows) >= room:
            return rows[-room:]
    return rows + [()] * (room - len(rows))


def card(tile: Tile, width: int, height: int, *, current: bool, focused: bool) -> list[Row]:
    inner, edge = width - 4, "$primary" if current and focused else "$border-blurred"
    heading = _heading(tile, inner, height >= _TALL)
    room = height - 2 - len(heading)
    footing = _footing(tile, inner, max(1, min(room, room // 2 + 1)))
    body = [*heading, *_tail(tile.feed.lines(tile.lane.name), inner, room - len(footing)), *footing]
    title = (
        ("▸" if current else " ", ACCENT),
        (f"{tile.name or route_label(tile.lane, width - 18)} ", f"bold {BUSY}" if current else "bold"),
    )
    sign, style = lane_sign(tile.lane)
    meter = ((f" {sign} ", style), (f"{text} " if (text := _meter(tile)) else "", MUTED))
    notes = cut(
        ((f" {text} " if (text := facts(tile)) else "", WARN if "no sandbox" in text else MUTED),), width - 3
    )
    return [
        (("╭", edge), *spread(title, meter, width - 2, ("─", edge)), ("╮", edge)),
        *((("│ ", edge), *fit(row, inner), (" │", edge)) for row in body[: height - 2]),
        (("╰", edge), *spread((), notes, width - 2, ("─", edge)), ("╯", edge)),
    ]


def compact(tile: Tile, width: int, name_width: int) -> Row:
    lane, (sign, style) = tile.lane, lane_sign(tile.lane)
    name = ((f"{tile.name} ".lstrip(), "bold"), (one_line(tile.task, 60), MUTED))
    left: Row = ((f"{sign} ", style), *fit(name, name_width), (" ", ""))
    if width >= 80:
        share = min(34, width // 4)
        left += (*fit(((route_label(lane, share), MUTED),), share), (" ", ""))
    meter = ((_meter(tile), MUTED),)
    room = width - width_of(left) - width_of(meter) - 1
    return spread((*left, *_activity(tile, room)), meter, width)


def _activity(tile: Tile, width: int) -> Row:
    lane, last = tile.lane, tile.lane.last
    if last and lane.status == "judging" and last.progress:
        return step_row(last.progress[-1], tile.feed.now, width)
    if last and lane.status == "working" and not last.stalled and (lines := tile.feed.lines(lane.name)):
        return log_rows(lines[-1], width, wrap=False)[0]
    return ((one_line(lane_status(lane)), lane_sign(lane)[1]), (f"  {one_line(detail(tile)[:400])}", MUTED))
