"""The agents found on this machine, for the user to pick from. Nothing is picked for them."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, OptionList, Static

from ..coordinator.api.setup import Found, Survey, own_program, save_providers, survey
from ..domain.text import count, some
from .base import Page, key, pane
from .dialogs import Menu, Prompt
from .literal import ACCENT, GOOD, MUTED, WARN, joined, line, lines

if TYPE_CHECKING:
    from ..coordinator.api import Client

_INTRO = "Pick the only agents that twokey may use. o adds any other program."
_OWN = "The command that starts it. It gets the task on stdin, and edits the files in its folder."


class FirstRunScreen(Page[bool]):
    """Dismisses with True once providers are saved."""

    DEFAULT_CSS = """
    FirstRunScreen #intro { height: 3; padding: 1 2; text-wrap: nowrap; text-overflow: ellipsis; }
    FirstRunScreen #found { height: auto; max-height: 50vh; text-wrap: nowrap; text-overflow: ellipsis; }
    FirstRunScreen #about { height: 6; padding: 0 1; }
    FirstRunScreen .buttons { padding: 0 1; }
    FirstRunScreen #found, FirstRunScreen #about, FirstRunScreen .buttons { max-width: 110; }
    """
    BINDINGS = [
        key("space", "pick", "pick", "Pick this agent, or put it back"),
        key("o", "own", "other program", "Add a program that is not listed here"),
        key("m", "models", "models", "Switch between its usual model and letting the router choose"),
        key(
            "enter", "save", "save", "Add the picked agents, or else this one, to your config", priority=True
        ),
        key("r", "look", "look again", "Look again, after installing an agent or signing in"),
        key("escape", "back", "skip", "Go on without adding any"),
    ]

    def __init__(self, client: "Client") -> None:
        super().__init__(client, "Agents")
        self.survey = Survey([], frozenset())
        self.picked: set[str] = set()
        self.routed: set[str] = set()
        self.menu = pane(Menu(id="found"), "Looking…")
        self.about = Static()

    def body(self) -> ComposeResult:
        yield Static(line(_INTRO), id="intro")
        yield self.menu
        yield pane(VerticalScroll(self.about, id="about", can_focus=False))
        with Horizontal(classes="buttons"):
            save = Button("Save", "primary", action="screen.save", compact=True)
            for button in (save, Button("Skip", action="screen.back", compact=True)):
                button.can_focus = False
                yield button

    def on_mount(self) -> None:
        self.action_look()

    def action_look(self) -> None:
        self.call(lambda: survey(self.client.config), self._found, latest="look")

    def _found(self, found: Survey) -> None:
        usable = sorted(found.found, key=lambda one: not (one.ready or one.name in found.added))
        self.survey = found = Survey(usable, found.added)
        self.picked &= {one.name for one in found.found if not self._why_not_pick(one)}
        ready = [one.label for one in found.found if one.ready]
        said = f"only {ready[0]} is" if len(ready) == 1 else count(len(ready), "agent")
        self.menu.border_title = line(f"On this machine: {said} ready")
        self.menu.set_options([self._row(one) for one in found.found])
        self.menu.highlighted = 0
        self._draw()

    @property
    def current(self) -> Found | None:
        index = self.menu.highlighted
        return None if index is None else self.survey.found[index]

    def _chosen(self, one: Found) -> Found:
        return one.routed() if one.name in self.routed else one

    def _row(self, one: Found) -> Content:
        if one.name in self.survey.added:
            mark = (" ✔ ", GOOD) if one.ready else (" ! ", WARN)
        elif self._why_not_pick(one):
            mark = (" · ", MUTED)
        else:
            mark = ("[x]", f"bold {ACCENT}") if one.name in self.picked else ("[ ]", "")
        width = max(len(each.label) for each in self.survey.found) + 1
        name = line(one.label, "bold" if one.ready else MUTED).truncate(width, pad=True)
        routed = line("· router picks the model", ACCENT) if one.name in self.routed else None
        state = line(one.detail) if one.ready else line(one.detail.partition(". ")[0], MUTED)
        return Content(" ") + joined(mark, name, state, routed, by=" ")

    def _describe(self, one: Found) -> Content:
        models = self._chosen(one).provider.models
        usual = "its default" if models == ("default",) else models[0]
        model = f"the router picks from {some(models)}" if len(models) > 1 else usual
        if one.name in self.survey.added:
            hint = f"Added as {one.name}. Change or remove it in {self.client.home.config_file}."
        elif one.choices and not self._why_not_pick(one):
            other = "keep to one model" if one.name in self.routed else "let the router pick among several"
            hint = f"Press m to {other}."
        else:
            hint = "" if one.ready else "Then press r. For a program that is not listed, press o."
        return lines((line(one.detail), joined(("Model: ", MUTED), line(model)), line(hint, MUTED)))

    def _draw(self) -> None:
        if one := self.current:
            self.menu.replace_option_prompt_at_index(self.survey.found.index(one), self._row(one))
            self.query_one("#about").border_title = line(one.label)
            self.about.update(self._describe(one))
        self.refresh_keys()

    def on_option_list_option_highlighted(self) -> None:
        self._draw()

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        await self.app.run_action("pick", self)

    def _why_not_pick(self, one: Found | None) -> str | None:
        if one is None:
            return "Still looking for agents."
        if one.name in self.survey.added:
            return f"{one.label} is in your config already."
        return None if one.ready or one.may_work else f"{one.label}: {one.detail}"

    def why_not(self, action: str) -> str | None:
        one = self.current
        if action in ("pick", "models") or (action == "save" and not self.picked):
            if reason := self._why_not_pick(one):
                return reason
            if action == "models" and one and not one.choices:
                return f"twokey knows no other models for {one.label}. List them in your config."
        return None

    def action_pick(self) -> None:
        if one := self.current:
            self.picked ^= {one.name}
            self._draw()

    def action_models(self) -> None:
        if one := self.current:
            self.routed ^= {one.name}
            self.picked.add(one.name)
            self._draw()

    def action_save(self) -> None:
        chosen = [
            one
            for one in self.survey.found
            if one.name in self.picked or (not self.picked and one is self.current)
        ]
        self.call(lambda: save_providers(self.client.home, map(self._chosen, chosen)), self._saved)

    def action_own(self, typed: str = "") -> None:
        def add(command: str) -> None:
            def refused(reason: str) -> None:
                self.notify(reason, severity="error")
                self.action_own(command)

            picked = [self._chosen(one) for one in self.survey.found if one.name in self.picked]
            self.call(
                lambda: save_providers(self.client.home, [*picked, own_program(command)]),
                self._saved,
                failed=refused,
            )

        self.push(Prompt("Another program", _OWN, value=typed, placeholder="my-agent --yes"), add)

    def _saved(self, names: list[str]) -> None:
        if names:
            self.notify(f"Added {some(names)}.")
        self.close(True)
