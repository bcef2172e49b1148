"""The keys that the board and the review share: update, recheck, follow, shell and attach."""

from collections.abc import Callable
from typing import NamedTuple

from ..coordinator.api import Drift
from ..domain.delegation import Delegation
from ..domain.forge import PullRequest
from ..domain.lane import LaneState
from ..domain.plan import Check
from ..domain.requests import Follow, Recheck, Update
from ..domain.text import count, some
from ..domain.words import STATE_WORDS
from .base import Page, key
from .dialogs import Confirm, Prompt
from .editor import run_twokey
from .literal import BAD, GOOD, MUTED, WARN
from .spans import Span
from .wording import in_keys

KEYS = [
    key("B", "update", "update", "Update the result to its branch; a conflict goes to the agent"),
    key("P", "follow_pr", "fix the PR", "Send the pull request's failures and comments back"),
    key("C", "recheck", "recheck", "Check the same work again, with today's settings"),
    key("S", "try_it", "try in shell", "Open a shell in a throwaway copy of the files"),
    key("T", "attach", "talk", "Pause the lane and talk to its agent directly"),
]
ACTIONS = [binding.action for binding in KEYS]


class Outside(NamedTuple):
    """What has happened to a delegation that its history doesn't hold."""

    drift: Drift = Drift()
    pull_request: PullRequest | None = None

    def words(self, branch: str | None) -> Span | None:
        branch = branch or "HEAD"
        if self.drift.conflicts:
            return f"conflicts with {branch} in {some(self.drift.conflicts, 3)}", WARN
        if self.drift.behind:
            return f"{count(self.drift.behind, 'commit')} behind {branch}", MUTED
        if found := self.pull_request:
            style = GOOD if found.ci == "passed" or found.state == "merged" else MUTED
            return f"PR: {found.words}", BAD if found.needs_work else style
        return None


class Target(NamedTuple):
    d: Delegation
    lane: LaneState | None
    """None for the lanes together."""
    outside: Outside


def cannot(action: str, target: Target) -> str | None:
    d, lane, _ = target
    if d.planning:
        return "This made a plan, not a change."
    if action == "follow_pr":
        return None if d.published and d.published.url else "It has no pull request."
    if action == "try_it":
        started = d.candidate or any(each.attempts for each in d.lanes)
        return None if started else "No lane has started yet."
    if d.ending and not (action == "recheck" and d.proposal.existing):
        return f"This delegation is {STATE_WORDS[d.state]}."
    if action == "attach":
        if lane is None:
            return "Choose a lane first, with ← and →."
        return None if lane.open else f"This lane is {lane.status}."
    if d.busy:
        return "It is still running."
    if action == "update":
        return None if d.candidate else "There is no finished result to update."
    return None if any(each.verdict for each in d.lanes) else "There is no finished work to check."


def is_pressing(action: str, target: Target) -> bool:
    """Whether a key that works is also worth its place in the footer."""
    d, lane, outside = target
    if action == "attach":
        return bool(lane and lane.conversation)
    if action == "try_it":
        return not (d.is_answer or d.ending)
    if action == "update":
        return bool(outside.drift.behind)
    if action == "follow_pr":
        return bool(outside.pull_request and outside.pull_request.needs_work)
    return action != "recheck" or d.verdict in ("unverified", "rejected")


class Upkeep(Page[None]):
    @property
    def target(self) -> Target | None:
        raise NotImplementedError

    def in_footer(self, action: str) -> bool:
        return action not in ACTIONS or self.target is None or is_pressing(action, self.target)

    def _with_target(self, act: Callable[[Target], object]) -> None:
        if target := self.target:
            act(target)

    def action_update(self) -> None:
        self._with_target(lambda target: self.request(self.client, target.d.id, Update()))

    def action_recheck(self) -> None:
        def ask(target: Target) -> None:
            def send(command: str) -> None:
                checks = (Check(run=command),) if command else ()
                self.request(self.client, target.d.id, Recheck(checks=checks))

            message = "The same work is checked with today's twokey.toml. No agent runs."
            placeholder = "Press enter, or first type another check to use"
            self.push(Prompt("Check again", message, placeholder=placeholder, allow_empty=True), send)

        self._with_target(ask)

    def action_follow_pr(self) -> None:
        # The forges are slow to load, and the board's first frame doesn't need them.
        from ..coordinator.api.forge import follow_request

        def ask(target: Target) -> None:
            def show(request: Follow) -> None:
                dialog = Confirm("Send this to the agent?", request.feedback, yes="Send")
                self.push(dialog, lambda _: self.request(self.client, target.d.id, request))

            self.notify("Reading the pull request…", timeout=2)
            self.call(lambda: follow_request(self.client, target.d), show, latest="follow")

        self._with_target(ask)

    def action_try_it(self) -> None:
        self._with_target(lambda target: self.run_on("shell", target))

    def action_attach(self) -> None:
        def ask(target: Target) -> None:
            def why_not() -> str | None:
                # The agents' adapters are slow to load.
                from ..coordinator.api.attach import why_not_attachable

                return why_not_attachable(self.client.config, target.d, target.lane or target.d.lanes[0])

            def go(reason: str | None) -> None:
                if reason:
                    self.notify(in_keys(reason), severity="warning")
                else:
                    self.run_on("attach", target, "--background")

            self.prepare(why_not, go)

        self._with_target(ask)

    def run_on(self, command: str, target: Target, *flags: str) -> None:
        lane = [f"--lane={target.lane.name}"] if target.lane and target.d.lanes[1:] else []
        self.guarded(lambda: run_twokey(self.shell, [command, target.d.id, *lane, *flags]))
