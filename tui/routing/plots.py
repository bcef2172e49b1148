"""The Router screen's plots. Routes go by their number in the records, so colour is never needed."""

from datetime import date, timedelta

from textual.app import RenderResult
from textual.color import Color, ColorParseError
from textual.content import Content
from textual.widget import Widget
from textual_plotext import PlotextPlot

from ...coordinator.api.routing import Stats
from ..literal import ACCENT, BAD, GOOD, MUTED, WARN, lines
from .columns import aligned

_MOST_BARS = 30
_ROOM_FOR_THREE_TICKS = 60


class _Plot(PlotextPlot):
    DEFAULT_CSS = "_Plot { color: $text-muted; padding: 0 1; }"
    stats: Stats | None = None

    def on_mount(self) -> None:
        self.theme = "textual-clear"

    def show(self, stats: Stats) -> None:
        self.stats = stats
        self.refresh()

    def draw(self, stats: Stats) -> str | None:
        """Says why, if there is nothing to draw."""
        raise NotImplementedError

    def render(self) -> RenderResult:
        self.plt.clear_figure()
        if why_not := self.draw(self.stats) if self.stats else " ":
            return Content.styled(why_not, MUTED)
        self.plt.xaxes(True, False)
        self.plt.yaxes(True, False)
        return super().render()

    def colour(self, name: str) -> tuple[int, int, int]:
        variables = self.app.theme_variables
        try:
            return Color.parse(variables[name]).rgb
        except (KeyError, ColorParseError):
            return (128, 128, 128)


class SuccessPlot(_Plot):
    """Pass rate, with its 95% range, against the mean cost of an attempt."""

    def draw(self, stats: Stats) -> str | None:
        tried = [(number, route) for number, route in enumerate(stats.routes, 1) if route.rate is not None]
        if not tried:
            return "No attempt has passed or failed yet."
        costs = [route.cost_usd for _, route in tried if route.cost_usd is not None]
        top = max(costs, default=0) or 1
        step = top * 2.5 / max(10, self.size.width - 12)
        # Routes of unknown cost stand in a row of their own, beyond the dearest.
        unknown_at = top * 1.3 if costs else top * 0.4
        places: list[float] = []
        for _, route in tried:
            x = unknown_at if route.cost_usd is None else route.cost_usd
            while any(abs(x - other) < step * 0.99 for other in places):
                x += step
            places.append(x)
            self.plt.plot(
                [x, x], [100 * end for end in route.range], marker="│", color=self.colour("primary")
            )
        for x, (number, route) in zip(places, tried, strict=True):
            self.plt.text(
                str(number),
                x,
                100 * (route.rate or 0),
                color=self.colour("text-accent"),
                style="bold",
                background="default",
            )
        # plotext places labels that crowd each other differently from run to run.
        shares = (0, 0.5, 1) if self.size.width >= _ROOM_FOR_THREE_TICKS else (0, 1)
        ticks = {top * share: f"${top * share:,.2f}" for share in shares} if costs else {}
        if len(costs) < len(tried):
            ticks[unknown_at] = "?" if costs else "cost unknown"
        self.plt.xticks(list(ticks), list(ticks.values()))
        self.plt.yticks([0, 50, 100], ["0%", "50%", "100%"])
        self.plt.xlim(-step, max(top, *places) + 2 * step)
        self.plt.ylim(0, 100)
        return None


class SpendPlot(_Plot):
    """Dollars a day, up to the last day with any."""

    def draw(self, stats: Stats) -> str | None:
        if not stats.days:
            return "No cost has been reported yet."
        spent = {date.fromisoformat(day.day): day for day in stats.days}
        span = min(_MOST_BARS, max(7, (max(spent) - min(spent)).days + 1), max(2, self.size.width - 8))
        days = [max(spent) - timedelta(back) for back in reversed(range(span))]
        billed = [spent[day].billed_usd if day in spent else 0 for day in days]
        total = [
            usd + (spent[day].estimated_usd if day in spent else 0)
            for day, usd in zip(days, billed, strict=True)
        ]
        for amounts, marker, colour in ((total, "░", "text-muted"), (billed, "█", "primary")):
            bars = [(at, usd) for at, usd in enumerate(amounts) if usd]
            if bars:
                self.plt.scatter(
                    *zip(*bars, strict=True), marker=marker, color=self.colour(colour), fillx=True
                )
        self.plt.xticks([0, span - 1], [f"{day:%b} {day.day}" for day in (days[0], days[-1])])
        self.plt.yticks([0, max(total)], ["$0", f"${max(total):,.2f}"])
        self.plt.xlim(-1, span)
        self.plt.ylim(0, max(total))
        return None


class ClaimBars(Widget):
    """How often each route's "done" was true. It is also the key to the numbers in the plots."""

    stats: Stats | None = None

    def show(self, stats: Stats) -> None:
        self.stats = stats
        self.refresh(layout=True)

    def render(self) -> Content:
        if not self.stats or not self.stats.routes:
            return Content.styled("No route has claimed success yet.", MUTED)
        length = max(5, min(20, self.size.width // 6))
        rows = []
        for number, route in enumerate(self.stats.routes, 1):
            share = route.claim_accuracy
            colour = MUTED if share is None else GOOD if share >= 0.8 else WARN if share >= 0.5 else BAD
            filled = round(length * (share or 0))
            rows.append(
                [
                    (str(number), f"bold {ACCENT}"),
                    (route.key.route.label, ""),
                    ("–" if share is None else f"{share:.0%}", ""),
                    ("━" * filled + "·" * (length - filled), colour),
                ]
            )
        return lines(aligned(rows, self.size.width, right=(0, 2), spare=[3]))
