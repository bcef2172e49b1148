"""Keys that are typed while a screen opens belong to that screen, not to the one that is leaving."""

from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import App


class TypeAhead(App[None]):
    longest_hold_s = 3.0

    def __init__(self) -> None:
        super().__init__()
        self._holds: set[object] = set()
        self._held: list[events.Key | events.Paste] = []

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
        if self._holds and isinstance(event, (events.Key, events.Paste)):
            self._held.append(event)
        else:
            await super().on_event(event)

    async def _release(self, hold: object) -> None:
        self._holds.discard(hold)
        # Those that the old screen passed up come in later than they were typed.
        held, self._held = sorted(self._held, key=lambda event: event.time), []
        for event in held:
            again = (
                events.Key(event.key, event.character)
                if isinstance(event, events.Key)
                else events.Paste(event.text)
            )
            again.time = event.time
            await self.on_event(again)
