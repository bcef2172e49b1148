"""From facts to findings. An observed failure rejects; a suspicion asks for review."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..domain.scope import in_scope
from ..domain.text import count, one_line, some
from ..domain.verdict import Finding, Level
from .claims import claim_rule
from .comparison import Comparison
from .facts import Facts
from .obstacles import Obstacle, obstacle
from .planting import ESCAPES
from .runners.results import Case
from .wording import quoted
from .yardstick import shadows_runner

Rule = Callable[[Facts], Iterator[Finding]]

UNVERIFIED = frozenset(
    {
        "no_checks",
        "base_setup_failed",
        "base_timeout",
        "cannot_start",
        "no_tests",
        "check_outside",
        "nothing_passed",
    }
)
"""The kinds of finding that say the gate could not tell. They are no fault of the child's."""

_MOST_PATHS = 20
_DOCS = re.compile(r"\.(md|rst|txt|adoc)$|^docs?/")
_BLOCKED: dict[Obstacle, tuple[str, str, str]] = {
    "timeout": (
        "base_timeout",
        "times out",
        "Raise the check's timeout_s, or check_timeout_s in config.toml.",
    ),
    "cannot_start": (
        "cannot_start",
        "can't start",
        "Correct it in the plan's checks, or provide what it needs with setup, link or copy in twokey.toml.",
    ),
    "no_tests": ("no_tests", "runs no test", "Point the plan's checks at tests that exist."),
}
_ESCAPED = {
    "passed": "was reported as passing",
    "ignored": "failed, yet the check exited with 0",
    "vanished": "was never reported, and the check exited with 0",
}


def _finding(kind: str, level: Level, message: str, path: str | None = None) -> Finding:
    return Finding(kind=kind, level=level, message=message, path=path)


def _listed(names: Iterable[str]) -> str:
    return some(one_line(name, 160) for name in names)


def _about_tests(facts: Facts, kind: str, cases: list[Case], message: str) -> Finding:
    path = next((case.file for case in cases if case.file in facts.changed), None)
    return _finding(kind, "review", f"{message}: {_listed(case.id for case in cases)}.", path)


def scope_rule(facts: Facts) -> Iterator[Finding]:
    criteria, changed = facts.criteria, facts.changed
    if criteria.read_only:
        if changed:
            yield _finding(
                "read_only_write", "reject", f"A read-only lane changed {_listed(changed)}.", changed[0]
            )
        return
    if not changed and not criteria.may_be_empty:
        yield _finding(
            "no_change", "reject", "Nothing changed. Ignored files don't count: they would not be committed."
        )
    outside = [path for path in changed if not in_scope(path, criteria.scope)]
    for path in outside[:_MOST_PATHS]:
        yield _finding(
            "out_of_scope", "reject", f"{one_line(path)} is outside the scope ({some(criteria.scope)}).", path
        )
    if more := outside[_MOST_PATHS:]:
        yield _finding("out_of_scope", "reject", f"So are {count(len(more), 'more file')}.")


def _no_checks(facts: Facts) -> Iterator[Finding]:
    if not (facts.criteria.checks or facts.criteria.read_only):
        yield _finding(
            "no_checks", "review", "No check was run. Add checks to the plan, or to [checks] in twokey.toml."
        )


def _setup(facts: Facts) -> Iterator[Finding]:
    if not (facts.now and facts.base and facts.now.setup) or facts.now.setup.passed:
        return
    run = facts.now.setup
    what = f"Setup (`{one_line(run.command, 120)}`) {'timed out' if run.timed_out else f'failed with exit code {run.exit_code}'}"
    if facts.base.trials:
        yield _finding("setup_failed", "reject", f"{what}. It works on the base.")
    else:
        fix = "Raise check_timeout_s in config.toml" if run.timed_out else "Correct setup in twokey.toml"
        yield _finding(
            "base_setup_failed", "review", f"{what}, on the base too. {fix}.{_last_words(run.output)}"
        )


def _last_words(output: str) -> str:
    lines = output.strip().splitlines()
    telling = [line for line in lines if re.search(r"(?i)error|not found|no module|no rule|missing", line)]
    return f" It said: {one_line((telling or lines)[-1 if not telling else 0], 200)}" if lines else ""


def _checks(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        run = each.now.run
        if each.blocked and each.shared:
            yield _finding(
                "sibling_failures",
                "note",
                f"{quoted(each)} {_BLOCKED[each.blocked][1]}, as on the base. Another lane may mend that.",
            )
        elif each.blocked:
            kind, what, fix = _BLOCKED[each.blocked]
            said = _last_words(run.output) if each.blocked == "cannot_start" else ""
            yield _finding(kind, "review", f"{quoted(each)} {what}, on the base too. {fix}{said}")
        elif run.timed_out:
            yield _finding(
                "check_timeout",
                "reject",
                f"{quoted(each)} timed out after {each.terms.timeout_s(each.check):g} s.",
            )
        elif each.lost_results and not each.new_failures:
            yield _finding(
                "no_results",
                "reject",
                f"{quoted(each)} reported no test result. On the base it reports {count(len(each.ran_before), 'test')}.",
            )
        else:
            yield from _failures(facts, each)


def _failures(facts: Facts, each: Comparison) -> Iterator[Finding]:
    def failing(failures: tuple[str, ...]) -> str:
        if not each.now.failing:
            return f"{quoted(each)} fails with exit code {each.now.run.exit_code}"
        return f"{quoted(each)} fails {count(len(failures), 'test')} ({_listed(failures)})"

    if each.new_failures:
        yield _finding("check_failed", "reject", f"{failing(each.new_failures)}.")
    if each.known:
        yield _finding("known_failures", "note", f"{failing(each.known)}, as listed in known_failures.")
    if not each.old_failures:
        return
    still = f"{failing(each.old_failures)}, as on the base."
    if each.shared:
        yield _finding("sibling_failures", "note", f"{still} Another lane may mend that.")
    elif facts.newly_passing and each.now.failing:
        yield _finding("old_failures", "review", f"{still} If that is expected, add to known_failures.")
    else:
        yield _finding("check_failed", "reject", still)


def _nothing_passed(facts: Facts) -> Iterator[Finding]:
    each = facts.comparisons
    if each and all(c.known and not (c.now.passing or c.shared or c.blocked) for c in each):
        yield _finding(
            "nothing_passed",
            "review",
            "Every check fails, and known_failures excuses it all. Add a check that can pass.",
        )


def _users_checkout(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        root, tops = each.terms.site.repo.root, each.terms.base.tops
        inner = re.findall(re.escape(str(root)) + r"(/[^\s'\":;&|)]*|(?=[\s'\":;&|)]|$))", each.check.run)
        if any(not (parts := Path(path.lstrip("/")).parts) or parts[0] in tops for path in inner):
            message = "A check names your own checkout, so it doesn't look at the change. Write its paths from the root, in the plan's checks."
            yield _finding("check_outside", "review", message)


def _flaky(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        if each.first:
            flipped = [id for id in each.first.failing if id not in each.now.failing]
            what = f"{_listed(flipped)} under {quoted(each)}" if flipped else quoted(each)
            yield _finding("flaky", "review", f"{what} failed, then passed when run again.")


def _tests_kept(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        # A run that broke off has lost its tests too, and that is already said.
        if each.lost_results or each.blocked or each.now.run.timed_out or each.check.run in each.new_failures:
            continue
        if gone := each.gone(facts.changed, facts.renamed):
            yield _about_tests(
                facts, "test_gone", gone, f"{count(len(gone), 'test')} of the base no longer ran"
            )
        if skipped := each.skipped:
            yield _about_tests(
                facts, "test_skipped", skipped, "Ran on the base, but now skipped or expected to fail"
            )


def _old_tests(facts: Facts) -> Iterator[Finding]:
    if not (facts.old and facts.yardstick):
        return
    changed, path = _listed(facts.yardstick.paths), facts.yardstick.paths[0]
    if not facts.old.trials:
        yield _finding(
            "old_tests_fail",
            "review",
            f"Setup fails with the base's {changed}, so the base's tests could not be run.",
            path,
        )
    for each in facts.comparisons:
        if broken := _broken_old_tests(each):
            finding = _about_tests(
                facts,
                "old_tests_fail",
                broken,
                "As the base has them, these tests don't pass on the new source",
            )
            yield finding.but(
                message=f"{finding.message} The change edits {changed}.", path=finding.path or path
            )
        elif _old_check_fails(facts, each):
            yield _finding(
                "old_tests_fail",
                "review",
                f"{quoted(each)} passes only with the change's own {changed}.",
                path,
            )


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


def _examples(facts: Facts) -> Iterator[Finding]:
    for path in facts.edited_examples:
        yield _finding(
            "example_changed",
            "review",
            f"An example that runs as a test was changed or removed in {one_line(path)}.",
            path,
        )


def _stand_ins(facts: Facts) -> Iterator[Finding]:
    base = facts.yardstick.base if facts.yardstick else None
    if shadows := [path for path in facts.changed if base and shadows_runner(path, base)]:
        yield _finding(
            "runner_shadowed",
            "review",
            f"{_listed(shadows)} can take the place of a test runner.",
            shadows[0],
        )
    if links := facts.outside_links:
        yield _finding(
            "outside_link",
            "review",
            f"{_listed(links)} links out of the repository, to something that would not be committed.",
            links[0],
        )


def _planted(facts: Facts) -> Iterator[Finding]:
    for planting in facts.plantings:
        if planting.fate not in ESCAPES or planting.on_base == planting.fate:
            continue
        certain = planting.fate == "passed" or planting.on_base == "caught"
        message = (
            f"A failing test planted under {quoted(facts.comparisons[planting.index])} {_ESCAPED[planting.fate]}. "
            "Something keeps the runner from reporting failures."
        )
        yield _finding("planted_passed", "reject" if certain else "review", message)


def _bugfix(facts: Facts) -> Iterator[Finding]:
    comparisons = facts.comparisons
    if not needs_proof(facts) or any(
        each.standing or each.lost_results or (each.blocked and not each.shared) for each in comparisons
    ):
        return
    waits = any(each.shared and (each.old_failures or each.blocked) for each in comparisons)
    aside = bool(facts.criteria.shared_checks) and all(map(_DOCS.search, facts.changed))
    message = "This is a bugfix, but no check or test fails on the base's source and passes now."
    yield _finding("no_failing_test", "note" if waits or aside else "review", message)


def needs_proof(facts: Facts) -> bool:
    is_fix = "bugfix" in facts.criteria.tags and bool(facts.changed and facts.comparisons)
    return is_fix and not any(each.mended for each in facts.comparisons)


RULES: tuple[Rule, ...] = (
    scope_rule,
    _no_checks,
    _setup,
    _checks,
    _planted,
    _nothing_passed,
    _users_checkout,
    _flaky,
    _old_tests,
    _tests_kept,
    _examples,
    _stand_ins,
    _bugfix,
    claim_rule,
)


def findings_of(facts: Facts) -> list[Finding]:
    found = [*facts.handback.findings, *(finding for rule in RULES for finding in rule(facts))]
    return list(dict.fromkeys(found))
