"""The change must also pass the tests as the base has them."""

from collections.abc import Iterator

from ...domain.text import one_line, some
from ..execution.comparison import Comparison
from ..execution.obstacles import obstacle
from ..facts import Facts
from ..runners.results import Case
from ..wording import error_in, listed, quoted
from .rule import Sign, rule


@rule("old_tests_fail", "review", "The checks pass only with the change's own tests or settings")
def old_tests_fail(facts: Facts) -> Iterator[Sign]:
    if not (facts.old and facts.yardstick):
        return
    changed, first = listed(facts.yardstick.paths), facts.yardstick.paths[0]
    if not facts.old.trials:
        yield Sign(f"Setup fails with the base's {changed}, so the base's tests could not be run.", first)
    for each in facts.comparisons:
        if broken := _broken_old_tests(each):
            yield Sign(
                f"The change edits {changed}. As they were before, these tests fail on the new source: "
                f"{_with_errors(broken)}.",
                next((case.file for case in broken if case.file in facts.changed), first),
            )
        elif _old_check_fails(facts, each):
            yield Sign(f"{quoted(each)} passes only with the change's own {changed}.", first)


def _with_errors(cases: list[Case]) -> str:
    """A test that fails only because its subtest does is left out."""
    outer = {case.id.rpartition("::")[0] for case in cases}
    inner = [case for case in cases if case.id not in outer]

    def named(case: Case) -> str:
        said = error_in(case.detail)
        return f'{one_line(case.id, 160)} ("{said}")' if said else one_line(case.id, 160)

    return some([*map(named, inner[:3]), *(one_line(case.id, 160) for case in inner[3:])])


def _broken_old_tests(each: Comparison) -> list[Case]:
    if not (each.old and each.old.cases and each.base):
        return []
    old, base, now = each.old, each.base, each.now
    failing = [old.cases[id] for id in old.failing if id not in now.failing]
    failing = [case for case in failing if not each.is_awaited(case)]
    # One that is known to fail, yet passed on the base, is merely flaky.
    failing = [case for case in failing if base.failed(case) or not each.is_known(case.id)]
    unproven = (base.cases[id] for id in base.failing if id in now.passing and id not in old.passing)
    return failing or [case for case in unproven if case.id not in old.suites]


def _old_check_fails(facts: Facts, each: Comparison) -> bool:
    old, yardstick = each.old, facts.yardstick
    if (
        not (old and yardstick)
        or old.narrowed
        or old.failing
        or not each.holds
        or each.check.run in each.failures
    ):
        return False
    if old.cases:
        # With fewer tests, a coverage floor can fail though every test passes.
        return not old.run.passed and yardstick.touches_settings
    untested = each.base is None or obstacle(each.base, each.terms) in ("no_tests", "cannot_start")
    if untested and yardstick.only_added_tests:
        return False
    return not old.run.passed or bool(each.base and each.base.cases)
