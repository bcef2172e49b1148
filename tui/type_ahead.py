"""Keys that come in a burst act in the order typed, each on the screen that the one before it led to.

Textual types a letter at once, but runs a binding such as Backspace only after the key has bubbled up to
the app, so later keys would overtake it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode


def _behind(path: Sequence[DOMNode], then: Callable[[], object]) -> None:
    """Call `then` once each node in turn has handled the messages that it has."""
    for index, node in enumerate(path):
        if node.call_later(_behind, path[index + 1 :], then):
            return
    then()


class TypeAhead(App[None]):
    longest_hold_s = 3.0

    def __init__(self) -> None:
        super().__init__()
        self._holds: set[object] = set()
        self._held: deque[events.Key | events.Paste] = deque()

    def hold_keys(self) -> Callable[[], object]:
        """Keep keys back until the answer is called, or for a few seconds."""

        def release() -> None:
            timer.stop()
            self.call_later(self._release, release)

        self._holds.add(release)
        timer = self.set_timer(self.longest_hold_s, release)
        return release

    def push_screen(self, *args: Any, **options: Any) -> Any:
        pushed = super().push_screen(*args, **options)
        self.screen.call_after_refresh(self.hold_keys())
        return pushed

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, (events.Key, events.Paste)) and not event.is_forwarded:
            self._held.append(event)
            await self._pass_on()
        else:
            await super().on_event(event)

    async def _release(self, hold: object) -> None:
        self._holds.discard(hold)
        await self._pass_on()

    async def _pass_on(self) -> None:
        if self._held and not self._holds:
            path, release = (self.focused or self.screen).ancestors_with_self, self.hold_keys()
            await super().on_event(self._held.popleft())
            # Once for the key, and once for the messages that its action posts.
            _behind([*path, *path], release)
