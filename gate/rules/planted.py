"""A runner that doesn't report a planted failure can't be believed about the other tests."""

from collections.abc import Iterator

from ..execution.planting import ESCAPES
from ..facts import Facts
from ..wording import quoted
from .rule import Sign, rule

_ESCAPED = {
    "passed": "was reported as passing",
    "ignored": "failed, yet the check exited with 0",
    "vanished": "was never reported, and the check exited with 0",
}


@rule(
    "planted_passed",
    "reject",
    "The planted test passed, went unreported or left the exit code at 0. "
    "The last two only ask for review if the base can't be tried for comparison",
)
def planted_passed(facts: Facts) -> Iterator[Sign]:
    for planting in facts.plantings:
        if planting.fate not in ESCAPES or planting.on_base == planting.fate:
            continue
        certain = planting.fate == "passed" or planting.on_base == "caught"
        check = quoted(facts.comparisons[planting.index])
        message = (
            f"A failing test planted under {check} {_ESCAPED[planting.fate]}. "
            "Something keeps the runner from reporting failures."
        )
        yield Sign(message, level="reject" if certain else "review")
