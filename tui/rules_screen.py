"""The rules that recurring gaps propose, to adopt, reword or dismiss."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static
from textual.widgets.option_list import Option

from ..coordinator.api.brief_rules import HOW_RULES_ARISE, BriefRule, Decision, decide, listed
from ..domain.text import count
from .base import Page, key, pane
from .dialogs import Menu, Prompt
from .literal import GOOD, MUTED, WARN, joined, line, lines, literal

if TYPE_CHECKING:
    from ..coordinator.api import Client

_LOOKS = {"proposed": ("?", WARN), "adopted": ("✔", GOOD), "dismissed": ("–", MUTED)}
_MEANINGS = {
    "proposed": "No agent is told this until you adopt it.",
    "adopted": "Every agent in this repository is told this.",
    "dismissed": "It won't be proposed again. You can still adopt it.",
}


def _row(rule: BriefRule) -> Content:
    sign, style = _LOOKS[rule.status]
    return joined((f" {sign} {rule.status:<10}", style), line(rule.id.replace("_", " ")))


def _details(rule: BriefRule) -> Content:
    return lines(
        (
            (rule.text, "bold"),
            "",
            (_MEANINGS[rule.status], _LOOKS[rule.status][1]),
            "",
            (f"Seen in {count(rule.delegations, 'delegation')}, last in {rule.example_from}", MUTED),
            rule.example,
        )
    )


class RulesScreen(Page[None]):
    DEFAULT_CSS = """
    RulesScreen #rules { display: none; }
    RulesScreen #list { width: 36; }
    RulesScreen Menu { height: 1fr; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }
    RulesScreen #details { width: 1fr; height: 1fr; padding: 0 1; }
    """
    BINDINGS = [
        key("a", "adopt", "adopt", "Tell agents this rule from now on"),
        key("e", "reword", "reword", "Adopt this rule in your own words"),
        key("d", "drop", "dismiss", "Turn this rule down, or withdraw it"),
    ]

    def __init__(self, client: "Client") -> None:
        super().__init__(client, "Rules")
        self._rules: list[BriefRule] = []
        self._menu, self._details = Menu(), Static(id="details")

    def body(self) -> ComposeResult:
        yield Static(classes="hint")
        with Horizontal(id="rules"):
            yield pane(Vertical(self._menu, id="list"), "Recurring failures")
            yield pane(self._details, "Rule")

    def on_mount(self) -> None:
        hint = self.query_one(".hint", Static)
        self.call(self._read, self._show, failed=lambda message: hint.update(literal(message)))

    def _read(self) -> list[BriefRule]:
        return listed(self.client.store, self.client.repo.git_dir)

    @property
    def _rule(self) -> BriefRule | None:
        index = self._menu.highlighted
        return None if index is None else self._rules[index]

    def _show(self, rules: list[BriefRule]) -> None:
        names, current = [rule.id for rule in rules], self._rule
        self._rules = rules
        self._menu.set_options(Option(_row(rule)) for rule in rules)
        hint = self.query_one(".hint", Static)
        hint.update(lines(("No rules yet.", HOW_RULES_ARISE, "To write your own, set rules in twokey.toml.")))
        hint.display, self.query_one("#rules").display = not rules, bool(rules)
        if rules:
            self._menu.highlighted = names.index(current.id) if current and current.id in names else 0
            self._menu.focus()
        statuses = [rule.status for rule in rules]
        self.set_top(status=joined(*(f"{statuses.count(s)} {s}" for s in _LOOKS if s in statuses), by=" · "))
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        if self._rule:
            self._details.update(_details(self._rule))
        self.refresh_keys()

    def why_not(self, action: str) -> str | None:
        if self._rule is None:
            return "There is no rule yet." if action in ("adopt", "reword", "drop") else None
        if (action, self._rule.status) in (("adopt", "adopted"), ("drop", "dismissed")):
            return f"This rule is already {self._rule.status}."
        return None

    def _decide(self, decision: Decision, text: str | None = None) -> None:
        if not (rule := self._rule):
            return

        def work() -> list[BriefRule]:
            decide(self.client.store, self.client.repo.git_dir, rule.id, decision, text)
            return self._read()

        self.call(work, self._show)

    def action_adopt(self) -> None:
        self._decide("adopted")

    def action_drop(self) -> None:
        self._decide("dismissed")

    def action_reword(self) -> None:
        if self._rule:
            prompt = Prompt("Adopt in your own words", value=self._rule.text, multiline=True)
            self.app.push_screen(prompt, lambda text: self._decide("adopted", text) if text else None)
