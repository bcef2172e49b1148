"""History: search past delegations, then open, replay, rerun, compare or export one.

It dismisses with the id of a rerun that has started.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container

from ...coordinator.api import Query, Summary
from ...coordinator.api.export import markdown
from ...domain.delegation import Delegation
from ...domain.errors import UserError
from ...domain.text import one_line
from ..base import OPEN, Page, key, pane
from ..dialogs import Choose, Prompt
from ..listing import Listing
from ..literal import MUTED, line
from ..saving import save_text
from ..text_fields import LineInput
from . import filters
from .compare import compare
from .facts import FactSheet, summary_rows
from .rerun import rerun

if TYPE_CHECKING:
    from ...coordinator.api import Client

PAGE = 100
_SEEN_FOR_CHOICES = 5000
_AN_ID = re.compile(r"\^?([0-9a-f]{7,64})")


class HistoryScreen(Page[str]):
    DEFAULT_CSS = """
    HistoryScreen Listing { height: 1fr; }
    HistoryScreen FactSheet { height: 35%; padding: 0 1; }
    HistoryScreen.wide > Container { layout: horizontal; }
    HistoryScreen.wide Listing { width: 2fr; }
    HistoryScreen.wide FactSheet { width: 1fr; height: 1fr; }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    AUTO_FOCUS = "Listing"
    BINDINGS = [
        key("slash", "search", "search", "Search goals, claims, objections, comments, files and findings"),
        key("enter", "open", "open", "Open its plan, claim and diff"),
        key("p", "replay", "replay", "Play it back"),
        key("r", "rerun", "rerun", "Run its plan again at today's HEAD, on the same or another route"),
        key("c", "compare", "compare", "Compare it with another run"),
        key("e", "export", "export", "Write its report as Markdown"),
        *(
            key(k, f"filter('{name}')", name, f"Filter by {name}", show=False)
            for name, k in filters.KEYS.items()
        ),
        key("x", "clear", "clear", "Clear the search and every filter"),
        key("down", "leave_search", "results", "Go to the results", show=False),
        key("escape,q", "back", "back", "Go back"),
    ]

    def __init__(self, client: "Client") -> None:
        super().__init__(client, "History")
        self.box = LineInput(placeholder="Words, a file, or a commit id from git blame")
        self.bar, self.sheet = filters.FilterBar(), FactSheet()
        self.results: Listing[Summary] = Listing(summary_rows)
        self._limit, self._started = PAGE, False

    def body(self) -> ComposeResult:
        self.box.border_title = "Search"
        yield from (self.box, self.bar)
        yield Container(pane(self.results, "Delegations"), pane(self.sheet, "Details"))

    def on_mount(self) -> None:
        def here() -> dict[str, filters.Picked]:
            with suppress(UserError):
                return {"repository": (self.client.repo.root.name, str(self.client.repo.git_dir))}
            return {}

        self.call(here, self._filter)

    def on_screen_resume(self) -> None:
        if self._started:
            self._load()

    def _filter(self, picked: dict[str, filters.Picked]) -> None:
        self.bar.picked, self._started = picked, True
        self.bar.redraw()
        self.on_input_changed()

    def on_input_changed(self) -> None:
        if self._started:
            self._limit = PAGE
            self.results.show(self.results.items, 0)
            self._load()

    def _load(self) -> None:
        query = replace(filters.query(self.box.value, self.bar.picked), limit=self._limit)
        self.call(lambda: self._search(query), self._found, latest="search")

    def _search(self, query: Query) -> list[Summary]:
        """An id or a commit is found whatever the filters say."""
        if named := _AN_ID.fullmatch(query.text.strip().lower()):
            with suppress(UserError):
                id = self.client.resolve(named[1])
                return [found for found in self.client.search(Query(id)) if found.id == id]
        return self.client.search(query)

    def _found(self, found: list[Summary]) -> None:
        if self.box.value or self.bar.picked.keys() - {"repository"}:
            self.results.empty = "Nothing matches. x clears the search and the filters."
        else:
            others = " x shows other repositories." if self.bar.picked else ""
            self.results.empty = f"No delegations yet. Press esc, then n.{others}"
        self.results.show(found)
        self.set_top(status=line(f"{len(found):,}{'+' if len(found) == self._limit else ''} found", MUTED))
        self.on_listing_moved()

    def on_listing_moved(self) -> None:
        if chosen := self.results.current:
            self.call(lambda: self.client.load(chosen.id), self.sheet.show, latest="details")
        else:
            self.sheet.show()
        if len(self.results.items) == self._limit and self.results.cursor > self._limit - PAGE // 2:
            self._limit *= 2
            self._load()
        self.refresh_keys()

    def why_not(self, action: str) -> str | None:
        chosen = self.results.current
        if action in ("open", "replay", "rerun", "compare", "export") and chosen is None:
            return "No delegation is listed."
        if action == "rerun" and chosen and chosen.kind != "work":
            return "Only a plan can be run again, and this made one."
        return (
            "Nothing is filtered." if action == "clear" and not (self.box.value or self.bar.picked) else None
        )

    def action_search(self) -> None:
        self.box.focus()

    def action_leave_search(self) -> None:
        self.results.focus()

    def on_input_submitted(self) -> None:
        self.results.focus()

    def action_back(self) -> None:
        if self.box.has_focus:
            self.results.focus()
        else:
            self.close()

    def action_clear(self) -> None:
        self.box.value = ""
        self._filter({})

    def on_filter_bar_clicked(self, event: filters.FilterBar.Clicked) -> None:
        self.action_filter(event.name)

    def action_filter(self, name: str) -> None:
        def offer(seen: list[Summary]) -> None:
            options = [(one_line(each[0]), each) for each in filters.choices(name, seen)]
            self.app.push_screen(Choose(f"Filter by {name}", options), take)

        def take(picked: filters.Picked | None) -> None:
            if picked and name == "date" and picked[1] == filters.DATES:
                self.app.push_screen(Prompt("Dates", placeholder="2026-03-01..2026-03-31"), dates)
            elif picked:
                self._filter({k: v for k, v in (self.bar.picked | {name: picked}).items() if v[1]})

        def dates(text: str | None) -> None:
            if text and self.guarded(lambda: filters.span(text)):
                take((text, text))

        self.call(lambda: self.client.store.search(Query(limit=_SEEN_FOR_CHOICES)), offer, latest=OPEN)

    def _with_state(self, then: Callable[[Delegation], object]) -> None:
        if chosen := self.results.current:
            self.call(lambda: self.client.get(chosen.id), then, latest=OPEN)

    def action_open(self) -> None:
        def show(d: Delegation) -> None:
            if d.planning or any(lane.attempts for lane in d.lanes):
                self.go.review(d.id)
            else:
                self.go.replay(d.id)

        self._with_state(show)

    def on_listing_chosen(self) -> None:
        self.action_open()

    def action_replay(self) -> None:
        self._with_state(lambda d: self.go.replay(d.id))

    def action_rerun(self) -> None:
        self._with_state(lambda d: rerun(self, d, self.close))

    def action_compare(self) -> None:
        self._with_state(lambda d: compare(self, d, self.results.items))

    def action_export(self) -> None:
        self._with_state(
            lambda d: save_text(
                self, "Export the report", f"twokey-{d.id}.md", lambda: markdown(self.client, d)
            )
        )
