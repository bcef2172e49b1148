"""A plan as a form: its own fields, and one lane at a time."""

from itertools import accumulate, count
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.message import Message
from textual.widgets import Input, Label

from ...coordinator.api.plans import plan_from
from ...domain.plan import LONE_LANE, Plan
from ...domain.text import one_line
from ..base import key, pane
from ..canvas import Canvas
from ..literal import BUSY, MUTED
from ..spans import Row, width_of
from ..ticks import Tick
from .fields import Checks, Field, Items, Paths, Prose, Words

_SWITCHES = {
    "read_only": ("read-only", "Review or research: its report is the result, and nothing is committed."),
    "optional": ("optional", "Its failure doesn't hold up the other lanes."),
    "by_hand": ("by hand", "You do this lane yourself, and still get the gate."),
}


class LaneTabs(Canvas, can_focus=True):
    DEFAULT_CSS = "LaneTabs { height: 1; }"
    BINDINGS = [
        key("right", "turn(1)", "next lane", "Go to the next lane"),
        key("left", "turn(-1)", "previous lane", "Go to the lane before"),
    ]
    hint = "Lanes run at the same time, each in a checkout of its own."

    class Picked(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index
            """One past the last lane asks for a new one."""

    def __init__(self) -> None:
        super().__init__()
        self.names, self.current = [LONE_LANE], 0
        self._first, self._ends = 0, [0]

    def rows(self, width: int, height: int) -> list[Row]:
        chosen = f"bold reverse {BUSY}" if self.has_focus else f"bold {BUSY} on $panel"
        tabs = [
            (
                f"{'▸' if index == self.current else ' '}{one_line(name, 24)} ",
                chosen if index == self.current else "",
            )
            for index, name in enumerate(self.names)
        ] + [(" + lane ", MUTED)]
        fits = (start for start in count() if width_of(tuple(tabs[start : self.current + 2])) <= width)
        self._first = min(next(fits), self.current)
        self._ends = list(accumulate(width_of((tab,)) for tab in tabs[self._first :]))
        return [tuple(tabs[self._first :])]

    def action_turn(self, by: int) -> None:
        self.post_message(self.Picked((self.current + by) % len(self.names)))

    def on_click(self, event: events.Click) -> None:
        if (index := next((i for i, end in enumerate(self._ends) if event.x < end), None)) is not None:
            self.post_message(self.Picked(self._first + index))


class PlanForm(VerticalScroll, can_focus=False, inherit_bindings=False):
    """`load` a plan into it and read `plan()` back. What it has no field for, such as routes, is kept."""

    SCOPED_CSS = False
    DEFAULT_CSS = """
    PlanForm .pane { padding: 0 1; }
    PlanForm #switches > Label { width: 12; }
    .roomy PlanForm { layout: horizontal; }
    .roomy PlanForm .pane { width: 1fr; min-height: 100%; padding: 1 2 0 2; }
    .roomy PlanForm Field, .roomy PlanForm LaneTabs { margin-bottom: 1; }
    .roomy PlanForm Prose > TextArea { min-height: 4; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.goal = Field("goal", "Goal", "One sentence: what is true afterwards.", "What should change?")
        self.checks = Checks("checks", "Checks", "One command a line. ^t offers this repository's.")
        self.tags = Words("tags", "Tags", "Up to five, with commas. The router learns by them.")
        self.scope = Words("scope", "Scope", "Globs that it may change. → completes, ^t lists.", "everything")
        self.lane_checks = Checks("checks", "Checks", "For this lane alone. ^t suggests.", "the plan's")
        self.own: list[Field] = [
            self.goal,
            Prose("background", "Background", "What a newcomer would need to know. A child sees no more."),
            self.checks,
            Items("constraints", "Constraints", "One a line: what must stay as it is."),
            self.tags,
        ]
        self.of_lane: list[Field] = [
            Field("name", "Name", "A short name for this lane."),
            Field("goal", "Goal", "This lane's part of the goal.", "the plan's"),
            Items("steps", "Steps", "One a line. Say what to change, and leave the code to the child."),
            self.scope,
            self.lane_checks,
        ]
        self.switches = {name: Tick(label) for name, (label, _) in _SWITCHES.items()}
        self.tabs, self.paths = LaneTabs(), Paths()
        self._plan: dict[str, Any] = {}
        self._lanes: list[dict[str, Any]] = [{"name": LONE_LANE}]

    def compose(self) -> ComposeResult:
        if isinstance(self.scope.editor, Input):
            self.scope.editor.suggester = self.paths
        switches = HorizontalGroup(Label(), *self.switches.values(), id="switches")
        yield pane(VerticalGroup(*self.own), "Plan")
        yield pane(VerticalGroup(self.tabs, *self.of_lane, switches), "Lanes")

    def load(self, plan: Plan | None, lane: str | None = None) -> None:
        self.fill(plan.model_dump(mode="json", exclude_defaults=True) if plan else {}, lane)

    def fill(self, data: dict[str, Any], lane: str | None = None) -> None:
        self._plan = dict(data)
        self._lanes = [{"name": LONE_LANE, **each} for each in self._plan.pop("lanes", [{}])]
        for field in self.own:
            field.load(self._plan.get(field.key))
        names = [each["name"] for each in self._lanes]
        self._show(names.index(lane) if lane in names else 0)

    def data(self) -> dict[str, Any]:
        """All that is in the form, valid or not."""
        lane = self._lanes[self.tabs.current]
        lane |= {field.key: field.read() for field in self.of_lane}
        lane |= {name: switch.value or None for name, switch in self.switches.items()}
        own = self._plan | {field.key: field.read() for field in self.own}
        return _filled(own) | {"lanes": [_filled(each) for each in self._lanes]}

    def plan(self) -> Plan:
        """Raises UserError, naming the field, while the form holds no valid plan."""
        return plan_from(self.data(), "The plan")

    def _show(self, index: int) -> None:
        self.tabs.current, lane = index, self._lanes[index]
        for field in self.of_lane:
            field.load(lane.get(field.key))
        for name, switch in self.switches.items():
            switch.value = bool(lane.get(name))
        self._name_tabs()

    def _name_tabs(self) -> None:
        self.tabs.names = [lane.get("name", LONE_LANE) for lane in self.data()["lanes"]]
        self.tabs.redraw()

    def on_input_changed(self) -> None:
        self._name_tabs()

    def on_lane_tabs_picked(self, event: LaneTabs.Picked) -> None:
        if event.index == len(self._lanes):
            self.add_lane()
        else:
            self.data()
            self._show(event.index)

    def add_lane(self) -> None:
        taken = {lane.get("name") for lane in self.data()["lanes"]}
        self._lanes.append({"name": next(name for n in count(2) if (name := f"lane-{n}") not in taken)})
        self._show(len(self._lanes) - 1)
        self.of_lane[0].editor.focus().select_all()

    def remove_lane(self) -> None:
        if len(self._lanes) > 1:
            del self._lanes[self.tabs.current]
        self._show(min(self.tabs.current, len(self._lanes) - 1))

    @property
    def field(self) -> Field | None:
        """The one with the focus."""
        return next(
            (field for field in (*self.own, *self.of_lane) if field.editor is self.screen.focused), None
        )

    @property
    def hint(self) -> str:
        for name, switch in self.switches.items():
            if switch is self.screen.focused:
                return _SWITCHES[name][1]
        return self.field.hint if self.field else self.tabs.hint


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in table.items() if value is not None}
