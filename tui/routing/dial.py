"""Choosing a point on the router's dial."""

from collections.abc import Sequence

from ...coordinator.api.routing import Outlook
from ...domain.dial import Dial
from ..dialogs import Choose


def dial_choice(points: Sequence[Outlook], current: Dial, *, saved: bool) -> Choose[Dial]:
    """With `saved`, the choice goes into the config."""
    options = [
        (f"{'●' if point.dial == current else '○'} {point.dial:9} {point.words}", point.dial)
        for point in points
    ]
    reach = "It is kept in your config." if saved else "It holds for this delegation."
    return Choose("Spend less, or solve more", options, f"The chance of a pass, and its cost. {reach}")
