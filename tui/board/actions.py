"""What the user can ask of a lane or a delegation. Each `cannot_…` says why not, or gives None."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.requests import Cancel, HandIn, MarkKnown, Requeue, Reroute, Resume, Steer
from ...domain.route import Wish
from ...domain.text import one_line
from ...domain.words import STATE_WORDS, lane_status
from ..base import Page
from ..choosing import ChooseSome
from ..dialogs import BudgetPrompt, Choose, Confirm, Prompt
from ..discarding import ask_to_discard
from ..editor import hand_over, shell
from ..literal import Part, line, lines
from .cards import Tile


def _closed(tile: Tile) -> str | None:
    if not tile.feed.live:
        return "A replay changes nothing."
    if tile.state.ending not in (None, "cancelled"):
        return f"This delegation is {STATE_WORDS[tile.state.state]}."
    return None if tile.lane.open else f"This lane is {tile.lane.status}."


def cannot_steer(tile: Tile) -> str | None:
    if tile.lane.listening:
        return _closed(tile)
    return f"Only an agent at work can be steered, and this lane is: {lane_status(tile.lane)}."


def tell(
    page: Page[Any],
    tile: Tile,
    title: str,
    message: Part,
    then: Callable[[], object] | None = None,
    text: str = "",
) -> None:
    """Ask for a message, and get it to the lane's child. If that is refused, the text is offered again."""
    client, id, name = page.client, tile.state.id, tile.lane.name

    def send(written: str, now: LaneState) -> None:
        request = Steer(lane=name, text=written) if now.listening else Requeue(lane=name, feedback=written)
        page.request(client, id, request, then, lambda: tell(page, tile, title, message, then, written))

    def written(said: str) -> None:
        page.call(lambda: client.get(id).lane(name), lambda now: send(said, now))

    page.push(Prompt(title, message, value=text, multiline=True), written)


def steer(page: Page[Any], tile: Tile) -> None:
    message = "The agent continues from its files and its conversation, with your message."
    tell(page, tile, f"Steer {tile.name or 'the agent'}", message)


def ask_route(page: Page[Any], tile: Tile, then: Callable[[Wish], object]) -> None:
    # The router's modules are slow to load, and the board's first frame doesn't need them.
    from ...coordinator.api.routing import first_need

    need = first_need(tile.state.proposal, tile.state.plan, tile.state.terms, tile.lane.spec)
    page.go.route(need, then)


def route(page: Page[Any], tile: Tile) -> None:
    name = tile.lane.name
    ask_route(
        page, tile, lambda wish: page.request(page.client, tile.state.id, Reroute(lane=name, wish=wish))
    )


def cannot_cancel(tile: Tile) -> str | None:
    return None if tile.state.busy else "Nothing is running here."


def cancel(page: Page[Any], tile: Tile) -> None:
    options = [("Stop the whole delegation", Cancel())]
    if tile.lane.active and len(tile.state.lanes) > 1:
        options.insert(0, (f"Stop only {one_line(tile.lane.name)}", Cancel(lane=tile.lane.name)))
    dialog = Choose("Cancel", options, "What the agents wrote is kept.")
    page.push(dialog, lambda request: page.request(page.client, tile.state.id, request))


def cannot_discard(tile: Tile) -> str | None:
    if tile.state.ending:
        return f"This delegation is {STATE_WORDS[tile.state.state]}."
    return "It is still running. Press x to cancel it." if tile.state.busy else None


def discard(page: Page[Any], tile: Tile, then: Callable[[], object] | None = None) -> None:
    ask_to_discard(page, tile.state, tile.lane, lambda no: page.request(page.client, tile.state.id, no, then))


def resumable(lane: LaneState) -> bool:
    return (
        lane.needs_user
        and lane.outcome not in ("objected", "gave_up", "asked", "rejected")
        and not lane.obstacle
    )


def cannot_resume(tile: Tile) -> str | None:
    state = tile.state
    if state.state in ("interrupted", "cancelled", "discarded"):
        return None
    doubted = any(not lane.needs_user for lane in state.holding_up)
    if state.ending or not (doubted or any(map(resumable, state.lanes))):
        return "Nothing here was cut short, or is being done by hand."
    return None


def resume(page: Page[Any], state: Delegation, then: Callable[[], object] | None = None) -> None:
    def go_on(budget_usd: float | None = None) -> None:
        page.request(page.client, state.id, Resume(budget_usd=budget_usd), then)

    if state.over_budget:
        page.push(BudgetPrompt(state.terms.budget_usd), go_on)
    else:
        go_on()


def cannot_take_over(tile: Tile) -> str | None:
    if tile.lane.spec.read_only:
        return "A read-only lane has no files to change."
    return _closed(tile)


def take_over(page: Page[Any], tile: Tile, then: Callable[[], object] | None = None) -> None:
    """Give the user the lane's folder. `then` runs once they have handed the work in."""
    client, id, name = page.client, tile.state.id, tile.lane.name

    def go(_: object) -> None:
        page.call(lambda: client.take_over(id, name), lambda lane: _by_hand(page, id, lane, then))

    if tile.lane.status == "by_hand":
        _by_hand(page, id, tile.lane, then)
    else:
        message = "You get its files in a folder of their own, and twokey checks what you hand in."
        if tile.lane.active:
            message += " The agent is stopped first."
        page.push(Confirm(f"Do {tile.name or 'this'} yourself?", message, yes="Take over"), go)


def _folder(lane: LaneState) -> str:
    return lane.last.checkout or "" if lane.last and lane.status == "by_hand" else ""


def _by_hand(page: Page[Any], id: str, lane: LaneState, then: Callable[[], object] | None) -> None:
    folder = _folder(lane)

    def act(chosen: str | None) -> None:
        if chosen == "shell":
            page.guarded(lambda: hand_over(page.app, shell(), Path(folder)))
            _by_hand(page, id, lane, then)
        elif chosen == "done":
            page.request(page.client, id, HandIn(lane=lane.name), then)

    if folder and page.app.screen is page:
        options = [("Open a shell there", "shell"), ("Hand the work in", "done"), ("Later", "later")]
        message = lines(["Edit the files in", (folder, "bold")])
        page.app.push_screen(Choose("By hand", options, message), act)


def unknown_failures(state: Delegation) -> tuple[str, ...]:
    """The tests that fail on the base and are not marked as known."""
    known = set(state.terms.known_failures)
    return () if "base" in known else tuple(test for test in state.base_failures if test not in known)


def cannot_mark_known(tile: Tile) -> str | None:
    if tile.state.verdict == "verified":
        return "It is verified, so no failure counts against it."
    return (
        _closed(tile)
        if unknown_failures(tile.state)
        else "No test failed before the change, or all are known."
    )


def mark_known(page: Page[Any], tile: Tile) -> None:
    def send(tests: tuple[str, ...] | None) -> None:
        if tests:
            page.request(page.client, tile.state.id, MarkKnown(tests=tests))

    tests = unknown_failures(tile.state)
    message = "These failed before any change. Untick those that this delegation should fix."
    page.app.push_screen(ChooseSome("Known failures", message, [(line(t), t) for t in tests], tests), send)


CANNOT: dict[str, Callable[[Tile], str | None]] = {
    "steer": cannot_steer,
    "route": _closed,
    "cancel": cannot_cancel,
    "discard": cannot_discard,
    "resume": cannot_resume,
    "take_over": cannot_take_over,
    "mark_known": cannot_mark_known,
}
