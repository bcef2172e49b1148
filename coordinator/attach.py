"""Putting the user into a lane's conversation, in the agent's own program.

Meanwhile the lane is one that the user does by hand. So if anything here dies, its files stay in its folder,
where another `attach` or a `resume` finds them.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ..agents.programs.outside_lanes import Interactive, why_not_interactive
from ..agents.programs.terminal import run_in_terminal
from ..agents.programs.turn import ProgramConversation
from ..agents.registry import offer_of
from ..attempt.child import job_in
from ..domain.activity import Usage
from ..domain.delegation import Delegation
from ..domain.errors import Refusal, UserError
from ..domain.lane import LaneState
from ..domain.requests import HandIn
from ..domain.settings import Config
from ..domain.text import some
from ..workspace.locks import Lock, first_free, try_lock
from ..workspace.placing import expanded
from ..workspace.site import Lease
from .client import Client

_LOCK_PATIENCE_S = 2


class Visit(NamedTuple):
    exit_code: int
    hand_in: HandIn
    """The request that puts the files before the gate."""


def why_not_attachable(config: Config, d: Delegation, lane: LaneState) -> str | None:
    """The reason and what to do instead, or None if `attach` would work."""
    if d.ending in ("committed", "applied") or not lane.open:
        return f"Lane {lane.name} is already {lane.status if not lane.open else d.ending}."
    if d.ending:
        return f"{d.id} is {d.ending}. `twokey resume {d.id}` brings it back."
    child = next((attempt for attempt in reversed(lane.attempts) if not attempt.by_hand), None)
    if child is None:
        return f"No agent has worked on lane {lane.name} yet."
    if lane.listening:
        instead = f"Tell it something with `twokey steer {d.id} -m TEXT`."
    else:
        instead = f"Send it back with `twokey requeue {d.id} -m TEXT`."
    if lane.spec.read_only or d.proposal.kind != "work":
        return f"Lane {lane.name} is read-only, so it has no work to step into. {instead}"
    if child.worker:
        return f"Its conversation is on the cluster's worker {child.worker}. {instead}"
    if (provider := config.providers.get(child.route.provider)) is None:
        return f"The provider {child.route.provider} is no longer in your config. Add it again."
    if reason := why_not_interactive(provider):
        return f"{reason} {instead}"
    talked = lane.conversation
    if talked is None or talked.route.provider != child.route.provider:
        wait = "Try again once it has." if lane.active else instead
        return f"{child.route.provider} has not answered yet, so there is no conversation to open. {wait}"
    return offer_of(provider, child.route.model).missing


def lane_to_attach(config: Config, d: Delegation, name: str | None) -> LaneState:
    """The lane that is named, or else the only one that can be meant. Raises if it can't be attached to."""
    lanes = list(d.named(name) if name else d.lanes)
    possible = [lane for lane in lanes if why_not_attachable(config, d, lane) is None]
    if len(possible) > 1:
        raise UserError(f"Say which lane, with --lane: {some(lane.name for lane in possible)}.")
    if possible:
        return possible[0]
    reasons = dict.fromkeys(why_not_attachable(config, d, lane) for lane in lanes)
    raise Refusal(" ".join(filter(None, reasons)) or f"{d.id} has no lane to attach to.")


def attach_to(client: Client, d: Delegation, name: str) -> Visit:
    """Pause the lane, and run its agent's program in this terminal until that exits."""
    lane = client.take_over(d.id, name)
    talked, last = lane.conversation, lane.attempts[-1]
    conversation = ProgramConversation.read(talked.session) if talked else None
    if talked is None or conversation is None or conversation.folder != last.checkout:
        client.perform(d.id, HandIn(lane=lane.name, usage=Usage()))
        raise Refusal(
            f"The folder that the conversation of {lane.name} belongs to is in use for other work. "
            "Its files go to the gate as they are. Try again once that work has ended."
        )
    with _occupying(client, d, lane) as lease:
        program = Interactive(job_in(lease, lane.name, last.number, talked.route, talked.brief), conversation)
        code = run_in_terminal(program.argv, program.jail)
    return Visit(code, HandIn(lane=lane.name, usage=program.spent()))


@contextmanager
def _occupying(client: Client, d: Delegation, lane: LaneState) -> Iterator[Lease]:
    """The lane's folder as it is. Nothing else can take it meanwhile, even if the lane is dropped."""
    site, last = client.site_of(d), lane.attempts[-1]
    assert last.checkout
    checkout = site.checkout_at(last.checkout)
    with ExitStack() as stack:
        stack.callback(_folder_lock(checkout.slot, lane.name).release)
        number, number_lock = first_free(site.home.folder("locks", "numbers"))
        stack.callback(number_lock.release)
        preparation = expanded(site.repo.root, d.terms.preparation)
        yield Lease(site, checkout, last.base, last.start or last.base, preparation, number)


def _folder_lock(slot: Path, lane: str) -> Lock:
    # The runner that opened the folder lets go of it a moment after it says so.
    deadline = time.monotonic() + _LOCK_PATIENCE_S
    while (lock := try_lock(slot.with_suffix(".lock"))) is None:
        if time.monotonic() > deadline:
            raise Refusal(f"Lane {lane} is attached in another terminal. Leave the program there first.")
        time.sleep(0.05)
    return lock
