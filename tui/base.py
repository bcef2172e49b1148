"""What every screen builds on. `Page` fills the terminal and `Dialog` floats above one.

A screen yields its widgets from `body`, lists its keys with `key(...)`, says in `why_not` which of
them can't be used now, does anything that blocks through `self.call`, and opens other screens through
`self.go`. Shared CSS classes are in `app.tcss`.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from ..domain.bugs import cause
from ..domain.errors import TwokeyError
from .bars import KeyBar, TopBar
from .keys import key
from .literal import line
from .text_fields import pasted_text
from .wording import in_keys

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..domain.events import Settled
    from ..domain.requests import Request
    from .navigator import Navigator
    from .shell import Shell

__all__ = ["OPEN", "Base", "Dialog", "Page", "key", "off_thread", "pane"]

T = TypeVar("T")
R = TypeVar("R")

OPEN = "open"
_HELP = key("question_mark,f1", "help", "help", "List every key of this screen")


async def off_thread(work: Callable[[], T]) -> T:
    """Run blocking work on a thread that quitting doesn't wait for."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def describe(error: Exception) -> str:
    return in_keys(cause(error))


class Base(Screen[R]):
    writes_task = False
    """Whether what is `unsent` here is a new task, which the next empty form brings back."""

    @property
    def shell(self) -> "Shell":
        return cast("Shell", self.app)

    @property
    def go(self) -> "Navigator":
        return self.shell.navigator(self.shell.client, self)

    def body(self) -> ComposeResult:
        yield from ()

    def why_not(self, action: str) -> str | None:
        """Why `action` (its name, without arguments) can't run now. The key then says this instead."""
        return None

    def before_key(self) -> None:
        """Called before one of this screen's keys is asked `why_not`, and run."""

    def in_footer(self, action: str) -> bool:
        """Whether a key that works now is worth a place there. The help lists it either way."""
        return True

    def unsent(self) -> str:
        """What the user wrote here, and would lose if the app ended now."""
        return ""

    def on_screen_suspend(self) -> None:
        """The screen above draws the toasts again, and these would show through a dialog."""
        for rack in self.query("ToastRack"):
            rack.display = False
        self.refresh_keys()

    def on_screen_resume(self) -> None:
        self.refresh_keys()

    def on_paste(self, event: events.Paste) -> None:
        """No text field took it."""
        event.stop()
        self.pasted(pasted_text(event.text))

    def pasted(self, text: str) -> None:
        self.notify("Nothing was pasted, as no text field has the cursor.", severity="warning")

    def answered(self) -> None:
        """A runner has answered a request of this screen. It is called off the interface's thread."""

    def refresh_keys(self) -> None:
        """Call when the answers of `why_not` may have changed."""
        for bar in self.query(KeyBar):
            bar.follow()

    def call(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        latest: str | None = None,
    ) -> None:
        """Run `work` off the interface's thread, and hand its result to `then`.

        An error's message goes to `failed`, or else to a toast. Of calls that share a `latest` name,
        only the newest is answered. If the screen has closed, only an error is still shown.
        The name `OPEN` is for a call that leads to a screen, which then gets what is typed meanwhile.
        """

        async def run() -> None:
            try:
                result = await off_thread(work)
            except Exception as error:
                if failed and self.is_attached:
                    self.call_later(failed, describe(error))
                else:
                    app.notify(describe(error), severity="error")
            else:
                if then and self.is_attached:
                    self.call_later(then, result)
            finally:
                if release and not self.call_later(release):
                    release()

        app = self.shell
        release = app.hold_keys() if latest == OPEN else None
        app.run_worker(cast(Any, run), group=f"{id(self)}.{latest}", exclusive=latest is not None)

    def request(
        self,
        client: "Client",
        delegation: str,
        request: "Request",
        then: Callable[[], object] | None = None,
        refused: Callable[[], object] | None = None,
    ) -> None:
        """Ask a delegation's runner for something, and show its answer. `then` runs if it agreed."""
        app = self.app

        def perform() -> "Settled":
            answer = client.perform(delegation, request)
            self.answered()
            if answer.message:
                app.notify(in_keys(answer.message), severity="information" if answer.ok else "warning")
            return answer

        self.call(perform, lambda answer: after() if (after := then if answer.ok else refused) else None)

    def push(self, screen: Screen[T], then: Callable[[T], object] | None = None) -> None:
        """Open a screen. `then` gets its answer, unless that is None or False."""

        def closed(answer: T | None) -> None:
            if then and answer is not None and answer is not False:
                self.call_later(then, answer)

        self.app.push_screen(screen, closed)

    def prepare(self, load: Callable[[], T], then: Callable[[T], object]) -> None:
        """Load what a screen needs off the interface's thread, and go on unless the user has moved on."""
        self.call(load, lambda loaded: then(loaded) if self.app.screen is self else None, latest=OPEN)

    def open(self, load: Callable[[], T], screen: Callable[[T], Screen[Any]]) -> None:
        self.prepare(load, lambda loaded: self.push(screen(loaded)))

    def guarded(self, work: Callable[[], T]) -> T | None:
        """Run something here and now. An error that is meant for the user becomes a toast."""
        try:
            return work()
        except TwokeyError as error:
            self.notify(describe(error), severity="error")
            return None

    def action_help(self) -> None:
        self.go.help()

    def action_back(self) -> None:
        self.close()

    def close(self, result: R | None = None) -> None:
        """Dismiss this screen, once. Safe to call from any handler or callback."""
        if self.is_attached and self.app.screen is self:
            self.dismiss(result)


class Page(Base[R]):
    """A whole screen: the top bar, then `body`, then the keys."""

    BINDINGS = [key("escape", "back", "back", "Go back"), _HELP]

    def __init__(self, client: "Client", heading: str = "") -> None:
        super().__init__()
        self.client = client
        self._top = TopBar(line(heading))

    def compose(self) -> ComposeResult:
        yield self._top
        yield from self.body()
        yield KeyBar()

    def set_top(self, heading: Content | None = None, status: Content | None = None) -> None:
        """Change the top bar's left or right side."""
        top = self._top
        top.show(top.heading if heading is None else heading, top.status if status is None else status)


class Dialog(Base[R], ModalScreen[R]):
    """A titled box, `#dialog`, that holds `body` and the keys. Escape dismisses it with None."""

    # The margin leaves the top bar, and so a demo's label, in sight.
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 55%; }
    Dialog > Vertical {
        width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 1 2 0 2; margin-top: 1;
        background: $surface; border: round $primary;
        border-title-color: $text-primary; border-title-style: bold;
    }
    """
    BINDINGS = [key("escape", "back", "cancel", "Close this without doing anything"), _HELP]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = line(self.heading)
            yield from self.body()
            yield KeyBar()


W = TypeVar("W", bound=Widget)


def pane(widget: W, title: str = "") -> W:
    """Give a widget the rounded, titled border that lights up while it has the focus."""
    widget.add_class("pane")
    widget.border_title = line(title)
    return widget
