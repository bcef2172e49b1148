"""What a known failure hides. It fails its check anyway, so the exit code no longer speaks for the rest."""

import re
from collections.abc import Iterator

from ..execution.comparison import Comparison
from ..facts import Facts
from ..runners.runner import BROKE_OFF
from ..wording import listed, quoted
from .rule import Sign, rule

_RUNNER = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|node(?= .*--test)|go(?= .*test)|cargo(?= .*test))\b"
)
_HARMLESS = re.compile(r"(?:\[\[?|test|kill|wait|popd|deactivate|docker|(?:\S+ -m )?coverage)(?: |$)")
_GOES_ON = re.compile(r"\|\| *\w+=")


@rule(
    "result_hidden", "review", "A known failure keeps other steps or tests from being heard", cause="project"
)
def result_hidden(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        if not (each.known and each.now.failing and each.holds):
            continue
        if steps := _hidden_steps(each):
            what = listed(f"`{step}`" for step in steps)
            fix = "Give each step a check of its own, or skip that test."
        elif _broke_off(each):
            what, fix = "the tests after it", "Skip that test in the check."
        else:
            continue
        message = f"{quoted(each)} fails at a known failure, which hides the result of {what}."
        yield Sign(message, advice=fix)


def _broke_off(each: Comparison) -> bool:
    details = (each.now.cases[id].detail for id in each.known if id in each.now.cases)
    panicked = "go test" in (each.now.run.runner or "") and re.search(r"^panic: ", each.now.run.output, re.M)
    return bool(panicked) or BROKE_OFF in details


def _hidden_steps(each: Comparison) -> list[str]:
    """The commands beside the failing runner, unless they ran before it or report test by test."""
    reach, reports = each.terms.reaches[each.index], each.now.reports
    reported = {report.runner.split()[0] for report in reports}
    failed = {r.runner.split()[0] for r in reports if any(case.status == "failed" for case in r.cases)}
    runners = [match[1] if (match := _RUNNER.search(step)) else "" for step in reach.sequence]
    first = next((place for place, runner in enumerate(runners) if runner in failed), None)
    if first is None:
        return []
    start = 0 if _GOES_ON.search(reach.script) else first
    return [
        step
        for place, (step, runner) in enumerate(zip(reach.sequence, runners, strict=True))
        if place >= start and place != first and not _HARMLESS.match(step)
        if runner not in reported or (runner == runners[first] and start == first and _stops(reach.script))
    ]


def _stops(script: str) -> bool:
    """Two commands for one runner may be the branches of an `if`."""
    return not re.search(r"\b(?:else|esac)\b", script)
