"""Rules on how setup and the checks ended."""

from collections.abc import Iterator

from ...domain.text import count, one_line
from ..execution.comparison import Comparison
from ..execution.obstacles import Obstacle
from ..facts import Facts
from ..wording import error_in, listed, quoted
from .rule import Sign, rule

_OBSTACLES: dict[Obstacle | None, str] = {
    "timeout": "times out",
    "cannot_start": "can't start",
    "no_tests": "runs no test",
}


@rule("setup_failed", "reject", "Setup works on the base, and fails with the change")
def setup_failed(facts: Facts) -> Iterator[Sign]:
    if facts.setup_cause:
        return
    if facts.now and facts.base and facts.base.trials and (run := facts.now.setup) and not run.passed:
        how = "timed out" if run.timed_out else f"failed with exit code {run.exit_code}"
        yield Sign(f"Setup (`{one_line(run.command, 120)}`) {how}. It works on the base.")


@rule("check_timeout", "reject", "A check ends in time on the base, and not with the change")
def check_timeout(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        if each.now.run.timed_out and not each.blocked:
            yield Sign(f"{quoted(each)} timed out after {each.terms.timeout_s(each.check):g} s.")


@rule("no_results", "reject", "The base gave test results, and this run gave none")
def no_results(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        if _is_silent(each) and not (each.blocked or each.now.run.timed_out):
            before = count(len(each.ran_before), "test")
            yield Sign(f"{quoted(each)} reported no test result. On the base it reports {before}.")


@rule("check_failed", "reject", "A check or a test fails, and nothing excuses it")
def check_failed(facts: Facts) -> Iterator[Sign]:
    for each in _ran_to_the_end(facts):
        if each.new_failures:
            yield Sign(f"{_failing(each, each.new_failures)}{_why(each, each.new_failures)}.")
        if each.old_failures and not (each.shared or _is_progress(facts, each)):
            yield Sign(f"{_failing(each, each.old_failures)}, as on the base{_why(each, each.old_failures)}.")


@rule(
    "old_failures",
    "review",
    "The change makes tests pass, but others of the base still fail",
    cause="project",
)
def old_failures(facts: Facts) -> Iterator[Sign]:
    for each in _ran_to_the_end(facts):
        if each.old_failures and not each.shared and _is_progress(facts, each):
            still = _failing(each, each.old_failures)
            yield Sign(f"{still}, as on the base.", advice="If that is expected, add to known_failures.")


@rule("known_failures", "note", "A failure that `known_failures` excuses", cause="project")
def known_failures(facts: Facts) -> Iterator[Sign]:
    for each in _ran_to_the_end(facts):
        if each.known:
            yield Sign(f"{_failing(each, each.known)}, as listed in known_failures.")


@rule("sibling_failures", "note", "A failure of the base that another lane may mend", cause="project")
def sibling_failures(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        if each.shared and each.blocked in _OBSTACLES:
            yield Sign(
                f"{quoted(each)} {_OBSTACLES[each.blocked]}, as on the base. Another lane may mend that."
            )
    for each in _ran_to_the_end(facts):
        if each.shared and each.old_failures:
            yield Sign(f"{_failing(each, each.old_failures)}, as on the base. Another lane may mend that.")


@rule("flaky", "review", "A failure passed when it was run again", cause="project")
def flaky(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        if each.first and not facts.needs_to_run_alone:
            flipped = [id for id in each.first.failing if id not in each.now.failing]
            what = f"{listed(flipped)} under {quoted(each)}" if flipped else quoted(each)
            yield Sign(f"{what} failed, then passed when run again.")


def _ran_to_the_end(facts: Facts) -> list[Comparison]:
    return [
        each for each in facts.comparisons if not (each.blocked or each.now.run.timed_out or _is_silent(each))
    ]


def _is_silent(each: Comparison) -> bool:
    return each.lost_results and not each.new_failures


def _is_progress(facts: Facts, each: Comparison) -> bool:
    return bool(facts.newly_passing and each.now.failing)


def _failing(each: Comparison, failures: tuple[str, ...]) -> str:
    if not each.now.failing:
        return f"{quoted(each)} fails with exit code {each.now.run.exit_code}"
    return f"{quoted(each)} fails {count(len(failures), 'test')} ({listed(failures)})"


def _why(each: Comparison, failures: tuple[str, ...]) -> str:
    case = each.now.cases.get(failures[0])
    said = error_in((case and case.detail) or each.now.run.output)
    return f': "{said}"' if said else ""
