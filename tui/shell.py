"""The app without any screen of its own: themes, literal toasts, and keys that say why not."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.actions import ActionParseResult
from textual.app import SystemCommand
from textual.dom import DOMNode
from textual.notifications import Notification, SeverityLevel
from textual.screen import Screen

from ..domain.text import clip, visible
from . import themes
from .base import Base
from .dialogs import Confirm
from .keys import key, offers, why_not
from .pointer import Pointer
from .rescue import Rescuing
from .terminal import Titled
from .type_ahead import TypeAhead

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from .navigator import Navigator

_LONGEST_TOAST = 700


class _Quit(Confirm):
    def __init__(self) -> None:
        message = "What you wrote has not been sent or saved. Running lanes carry on."
        super().__init__("Quit, and lose your text?", message, yes="Quit", no="Stay", danger=True)


class Shell(Pointer, TypeAhead, Titled, Rescuing):
    CSS_PATH = Path(__file__).with_name("app.tcss")
    TITLE = "twokey"
    BINDINGS = [
        key("ctrl+p", "command_palette", "commands", "Search commands and themes", show=False, priority=True),
        key("ctrl+q", "quit", "quit", "Quit; running lanes carry on", show=False, priority=True),
    ]

    def __init__(self, client: "Client", navigator: "type[Navigator]", banner: str = "") -> None:
        super().__init__()
        self.client, self.navigator, self.banner = client, navigator, banner
        self._warning: Notification | None = None
        self.watched: str | None = None
        """A delegation whose own screen has told the user its news, so that it needs no toast."""
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        # Setting `theme` would have all styles parsed a second time, before the first frame.
        self.set_reactive(Shell.theme, themes.DARK.name)
        self.stylesheet.set_variables(self.get_css_variables())
        if (chosen := themes.remembered(client.home)) and chosen in self.available_themes:
            self.theme = chosen
        self._kept_theme = self.theme

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._keep_theme())

    def _keep_theme(self) -> None:
        if self.theme != self._kept_theme:
            self._kept_theme = self.theme
            themes.remember(self.client.home, self.theme)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Always literal, whatever `markup` says: a toast often quotes a child or git."""
        timeout = timeout or (12 if severity == "error" else None)
        message = clip(visible(message), _LONGEST_TOAST)
        if (shown := self.latest_warning) and (shown.message, shown.title) == (message, title):
            return
        if severity != "information":
            self._warning = Notification(message, title, severity, timeout or self.NOTIFICATION_TIMEOUT)
        super().notify(message, title=visible(title), severity=severity, timeout=timeout, markup=False)

    @property
    def latest_warning(self) -> Notification | None:
        """The newest warning or error, for as long as its toast shows."""
        return self._warning if self._warning and not self._warning.has_expired else None

    def clear_notifications(self) -> None:
        self._warning = None
        super().clear_notifications()

    async def action_quit(self) -> None:
        if not self.unsent:
            self.exit()
        elif not any(isinstance(each, _Quit) for each in self.screen_stack):
            self.push_screen(_Quit(), lambda sure: self.exit() if sure else None)

    def action_help_quit(self) -> None:
        self.notify("Press ctrl+q to quit. Running lanes carry on.")

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        if isinstance(default_namespace, Base):
            default_namespace.before_key()
        if isinstance(action, str) and default_namespace and (reason := why_not(default_namespace, action)):
            if not (self.latest_warning and self.latest_warning.message == reason):
                self.notify(reason, severity="warning", timeout=4)
            return True
        return await super().run_action(action, default_namespace, namespaces)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for offer in offers(screen):
            if offer.binding.action != "command_palette":
                detail = f"Not now: {offer.why_not}" if offer.why_not else f"Key: {' or '.join(offer.keys)}"
                title = f"{offer.binding.description}: {offer.binding.tooltip}"
                yield SystemCommand(title, visible(detail).replace("[", r"\["), offer.run)
        yield SystemCommand("theme: Change the colours", "It is remembered", self.action_change_theme)
