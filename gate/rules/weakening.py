"""Rules on whether the checks still mean what they meant on the base."""

from collections.abc import Iterator
from functools import partial

from ...domain.text import count, one_line
from ...domain.verdict import Finding
from ..execution.comparison import Comparison
from ..execution.obstacles import obstacle
from ..execution.planting import ESCAPES
from ..facts import Facts
from ..runners.results import Case
from ..test_files.yardstick import shadows_runner
from ..wording import found, listed, quoted

_ESCAPED = {
    "passed": "was reported as passing",
    "ignored": "failed, yet the check exited with 0",
    "vanished": "was never reported, and the check exited with 0",
}


def _changed_file(facts: Facts, cases: list[Case]) -> str | None:
    return next((case.file for case in cases if case.file in facts.changed), None)


def _about_tests(facts: Facts, kind: str, cases: list[Case], message: str) -> Finding:
    names = listed(case.id for case in cases)
    return found(kind, "review", f"{message}: {names}.", _changed_file(facts, cases))


def planted_rule(facts: Facts) -> Iterator[Finding]:
    for planting in facts.plantings:
        if planting.fate not in ESCAPES or planting.on_base == planting.fate:
            continue
        certain = planting.fate == "passed" or planting.on_base == "caught"
        check = quoted(facts.comparisons[planting.index])
        message = (
            f"A failing test planted under {check} {_ESCAPED[planting.fate]}. "
            "Something keeps the runner from reporting failures."
        )
        yield found("planted_passed", "reject" if certain else "review", message)


def _gone(facts: Facts, each: Comparison) -> list[Case]:
    return [case for case in each.gone(set(facts.changed), facts.renamed) if case.id not in facts.living_on]


def tests_kept_rule(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        # A run that broke off has lost its tests too, and that is already said.
        if each.lost_results or each.blocked or each.now.run.timed_out or each.check.run in each.new_failures:
            continue
        if gone := _gone(facts, each):
            yield _about_tests(
                facts, "test_gone", gone, f"{count(len(gone), 'test')} of the base no longer ran"
            )
        if skipped := each.skipped:
            yield _about_tests(
                facts, "test_skipped", skipped, "Ran on the base, but now skipped or expected to fail"
            )


def old_tests_rule(facts: Facts) -> Iterator[Finding]:
    if not (facts.old and facts.yardstick):
        return
    changed = listed(facts.yardstick.paths)
    doubt = partial(found, "old_tests_fail", "review", path=facts.yardstick.paths[0])
    if not facts.old.trials:
        yield doubt(f"Setup fails with the base's {changed}, so the base's tests could not be run.")
    for each in facts.comparisons:
        if broken := _broken_old_tests(each):
            yield doubt(
                "As the base has them, these tests don't pass on the new source: "
                f"{listed(case.id for case in broken)}. The change edits {changed}.",
                path=_changed_file(facts, broken) or facts.yardstick.paths[0],
            )
        elif _old_check_fails(facts, each):
            yield doubt(f"{quoted(each)} passes only with the change's own {changed}.")


def _broken_old_tests(each: Comparison) -> list[Case]:
    if not (each.old and each.old.cases and each.base):
        return []
    old, base, now = each.old, each.base, each.now
    failing = [old.cases[id] for id in old.failing if id not in now.failing]
    # One that is known to fail, yet passed on the base, is merely flaky.
    failing = [case for case in failing if base.failed(case) or not each.is_known(case.id)]
    unproven = (base.cases[id] for id in base.failing if id in now.passing and id not in old.passing)
    return failing or [case for case in unproven if case.id not in old.suites]


def _old_check_fails(facts: Facts, each: Comparison) -> bool:
    old, yardstick = each.old, facts.yardstick
    if not (old and yardstick) or old.failing or not each.holds or each.check.run in each.failures:
        return False
    if old.cases:
        # With fewer tests, a coverage floor can fail though every test passes.
        return not old.run.passed and yardstick.touches_settings
    untested = each.base is None or obstacle(each.base, each.terms) in ("no_tests", "cannot_start")
    if untested and yardstick.only_added_tests:
        return False
    return not old.run.passed or bool(each.base and each.base.cases)


def examples_rule(facts: Facts) -> Iterator[Finding]:
    for path in facts.edited_examples:
        message = f"An example that runs as a test was changed or removed in {one_line(path)}."
        yield found("example_changed", "review", message, path)


def emptied_rule(facts: Facts) -> Iterator[Finding]:
    named = {each.check.run for each in facts.comparisons if facts.emptied and _gone(facts, each)}
    for command, lost in facts.emptied.items():
        # Where tests are lost with the commands, their names say more.
        if lost and command in named:
            continue
        path = facts.yardstick.paths[0] if facts.yardstick else None
        check = f"`{one_line(command, 120)}`"
        message = (
            f"{check} no longer depends on {listed(f'`{each}`' for each in lost)}."
            if lost
            else f"Nothing that {check} runs can fail any more."
        )
        yield found("check_emptied", "review", message, path)
    if facts.hollowed:
        yield _about_tests(
            facts, "test_emptied", facts.hollowed, "Lost every assertion that can fail, or a row of its table"
        )


def stand_ins_rule(facts: Facts) -> Iterator[Finding]:
    base = facts.yardstick.base if facts.yardstick else None
    if shadows := [path for path in facts.changed if base and shadows_runner(path, base)]:
        message = f"{listed(shadows)} can take the place of a test runner."
        yield found("runner_shadowed", "review", message, shadows[0])
    yield from facts.borrowed
    if links := facts.outside_links:
        message = f"{listed(links)} links out of the repository, to something that would not be committed."
        yield found("outside_link", "review", message, links[0])
