"""A plan as a form: one box and the checks, then on request its other fields and one lane at a time."""

from itertools import accumulate, count
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.message import Message
from textual.widgets import Input, Label

from ...coordinator.api.plans import Backlog, plan_from, read_backlog
from ...domain.errors import UserError
from ...domain.plan import LONE_LANE, Plan
from ...domain.text import one_line
from ..base import key, pane
from ..canvas import Canvas
from ..literal import BUSY, MUTED
from ..spans import Row, width_of
from ..ticks import Tick
from .box import TaskBox
from .fields import Checks, Field, Items, Paths, Words

_SWITCHES = {
    "read_only": ("read-only", "Review or research: its report is the result, and nothing is committed."),
    "optional": ("optional", "Its failure doesn't hold up the other lanes."),
    "by_hand": ("by hand", "You do this lane yourself, and twokey still checks it."),
}


class LaneTabs(Canvas, can_focus=True):
    DEFAULT_CSS = "LaneTabs { height: 1; }"
    BINDINGS = [
        key("right", "turn(1)", "next lane", "Go to the next lane"),
        key("left", "turn(-1)", "previous lane", "Go to the lane before"),
    ]
    hint = "A lane is one agent in its own copy of the repository. Lanes run side by side."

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
    PlanForm > Field { padding: 0 2; }
    PlanForm TaskBox { height: 1fr; max-height: 20; }
    PlanForm #details { display: none; height: auto; }
    PlanForm.-detailed #details { display: block; }
    PlanForm.-detailed TaskBox { height: auto; min-height: 4; max-height: 30vh; }
    PlanForm #switches > Label { width: 12; }
    .roomy PlanForm #details { layout: horizontal; margin-top: 1; }
    .roomy PlanForm .pane { width: 1fr; padding: 1 2 0 2; }
    .roomy PlanForm .pane Field, .roomy PlanForm LaneTabs { margin-bottom: 1; }
    .roomy PlanForm .pane Prose > TextArea { min-height: 4; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.box = TaskBox()
        self.checks = Checks(
            "checks",
            "Checks",
            "Commands that must pass, one a line. ^t lists this repository's.",
            "a command that says whether it works, such as your tests",
        )
        self.tags = Words("tags", "Tags", "Up to five, with commas. twokey learns which agent suits each.")
        self.scope = Words(
            "scope", "Scope", "The paths or globs that it may change. → completes, ^t lists.", "everything"
        )
        self.lane_checks = Checks("checks", "Checks", "For this lane alone. ^t suggests.", "the plan's")
        self.own: list[Field] = [
            self.checks,
            Items("constraints", "Constraints", "One a line: what must stay as it is."),
            self.tags,
        ]
        self.of_lane: list[Field] = [
            Field("name", "Name", "A short name for this lane."),
            Field("goal", "Goal", "This lane's part of the goal.", "the plan's"),
            Items("steps", "Steps", "One a line. Say what to change, and leave the code to the agent."),
            self.scope,
            Words("after", "After", "The lanes whose results this one starts from, with commas.", "no lane"),
            self.lane_checks,
        ]
        self.switches = {name: Tick(label) for name, (label, _) in _SWITCHES.items()}
        self.tabs, self.paths = LaneTabs(), Paths()
        self._place: object = None
        self._plan: dict[str, Any] = {}
        self._lanes: list[dict[str, Any]] = [{"name": LONE_LANE}]

    def compose(self) -> ComposeResult:
        if isinstance(self.scope.editor, Input):
            self.scope.editor.suggester = self.paths
        switches = HorizontalGroup(Label(), *self.switches.values(), id="switches")
        yield from (self.box, self.checks)
        with VerticalGroup(id="details"):
            yield pane(VerticalGroup(*self.own[1:]), "For every lane")
            yield pane(VerticalGroup(self.tabs, *self.of_lane, switches), "Lanes")

    def on_mount(self) -> None:
        """Fields grow, the terminal is resized, and lines of advice come and go below the form."""
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._follow_layout())

    def _follow_layout(self) -> None:
        """Scrolling lays the screen out too, and must not snap back."""
        field = self.screen.focused
        place = field and (field, field.virtual_region_with_margin, self.size, self.virtual_size)
        if place != self._place and field and self in field.ancestors:
            field.scroll_visible(animate=False)
        self._place = place

    @property
    def detailed(self) -> bool:
        return self.has_class("-detailed")

    def show_details(self, shown: bool = True) -> None:
        self.set_class(shown, "-detailed")

    @property
    def has_details(self) -> bool:
        """Whether a field that can be hidden holds anything."""
        data = self.data()
        first, *others = data["lanes"]
        shown = {field.key for field in self.of_lane} | _SWITCHES.keys()
        filled = others or first.get("name", LONE_LANE) != LONE_LANE or shown.intersection(first) - {"name"}
        return bool(filled or "constraints" in data or "tags" in data)

    def load(self, plan: Plan | None, lane: str | None = None) -> None:
        self.fill(plan.model_dump(mode="json", exclude_defaults=True) if plan else {}, lane)

    def fill(self, data: dict[str, Any], lane: str | None = None) -> None:
        self._plan = dict(data)
        self._lanes = [{"name": LONE_LANE, **each} for each in self._plan.pop("lanes", [{}])]
        self.box.load(self._plan.pop("goal", ""), self._plan.pop("background", ""))
        for field in self.own:
            field.load(self._plan.get(field.key))
        names = [each["name"] for each in self._lanes]
        self._show(names.index(lane) if lane in names else 0)
        self.show_details(self.detailed or self.has_details)

    def data(self) -> dict[str, Any]:
        """All that is in the form, valid or not."""
        lane = self._lanes[self.tabs.current]
        lane |= {field.key: field.read() for field in self.of_lane}
        lane |= {name: switch.value or None for name, switch in self.switches.items()}
        own = self._plan | self.box.read() | {field.key: field.read() for field in self.own}
        return _filled(own) | {"lanes": [_filled(each) for each in self._lanes]}

    def plan(self) -> Plan:
        """Raises UserError, naming the field, while the form holds no valid plan."""
        return self._completed(self.box.plan())

    def backlog(self) -> Backlog:
        """One plan for each item of the list in the box, each with the form's other fields."""
        if len(self._lanes) > 1:
            raise UserError("Each item of a list gets one lane. Remove the other lanes with ^r.")
        plans, ticked = read_backlog(self.box.text)
        return Backlog([self._completed(plan) for plan in plans], ticked)

    def _completed(self, written: Plan) -> Plan:
        """What the box's own text says, as in its front matter, goes before the fields."""
        said, data = written.model_dump(mode="json", exclude_defaults=True), self.data()
        data.pop("background", None)
        if len(said["lanes"]) == 1:
            said["lanes"] = [lane | said["lanes"][0] for lane in data["lanes"]]
        return plan_from(data | said, "The plan")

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
        self.show_details()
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
        if self.field:
            return self.field.hint
        return self.tabs.hint if self.tabs is self.screen.focused else self.box.hint


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in table.items() if value is not None}
