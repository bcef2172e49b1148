"""Rules on how setup and the checks ended."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...domain.text import count, one_line
from ...domain.verdict import Finding
from ..execution.comparison import Comparison
from ..execution.obstacles import Obstacle
from ..facts import Facts
from ..wording import found, listed, quoted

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


def no_checks_rule(facts: Facts) -> Iterator[Finding]:
    if not (facts.criteria.checks or facts.criteria.read_only):
        yield found(
            "no_checks", "review", "No check was run. Add checks to the plan, or to [checks] in twokey.toml."
        )


def setup_rule(facts: Facts) -> Iterator[Finding]:
    if not (facts.now and facts.base and facts.now.setup) or facts.now.setup.passed:
        return
    run = facts.now.setup
    how = "timed out" if run.timed_out else f"failed with exit code {run.exit_code}"
    what = f"Setup (`{one_line(run.command, 120)}`) {how}"
    if facts.base.trials:
        yield found("setup_failed", "reject", f"{what}. It works on the base.")
    else:
        fix = "Raise check_timeout_s in config.toml" if run.timed_out else "Correct setup in twokey.toml"
        yield found(
            "base_setup_failed", "review", f"{what}, on the base too. {fix}.{_last_words(run.output)}"
        )


def _last_words(output: str) -> str:
    lines = output.strip().splitlines()
    telling = [line for line in lines if re.search(r"(?i)error|not found|no module|no rule|missing", line)]
    return f" It said: {one_line((telling or lines)[-1 if not telling else 0], 200)}" if lines else ""


def checks_rule(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        run = each.now.run
        if each.blocked and each.shared:
            yield found(
                "sibling_failures",
                "note",
                f"{quoted(each)} {_BLOCKED[each.blocked][1]}, as on the base. Another lane may mend that.",
            )
        elif each.blocked:
            kind, what, fix = _BLOCKED[each.blocked]
            said = _last_words(run.output) if each.blocked == "cannot_start" else ""
            yield found(kind, "review", f"{quoted(each)} {what}, on the base too. {fix}{said}")
        elif run.timed_out:
            yield found(
                "check_timeout",
                "reject",
                f"{quoted(each)} timed out after {each.terms.timeout_s(each.check):g} s.",
            )
        elif each.lost_results and not each.new_failures:
            yield found(
                "no_results",
                "reject",
                f"{quoted(each)} reported no test result. "
                f"On the base it reports {count(len(each.ran_before), 'test')}.",
            )
        else:
            yield from _failures(facts, each)


def _failures(facts: Facts, each: Comparison) -> Iterator[Finding]:
    def failing(failures: tuple[str, ...]) -> str:
        if not each.now.failing:
            return f"{quoted(each)} fails with exit code {each.now.run.exit_code}"
        return f"{quoted(each)} fails {count(len(failures), 'test')} ({listed(failures)})"

    if each.new_failures:
        yield found("check_failed", "reject", f"{failing(each.new_failures)}.")
    if each.known:
        yield found("known_failures", "note", f"{failing(each.known)}, as listed in known_failures.")
    if not each.old_failures:
        return
    still = f"{failing(each.old_failures)}, as on the base."
    if each.shared:
        yield found("sibling_failures", "note", f"{still} Another lane may mend that.")
    elif facts.newly_passing and each.now.failing:
        yield found("old_failures", "review", f"{still} If that is expected, add to known_failures.")
    else:
        yield found("check_failed", "reject", still)


def nothing_passed_rule(facts: Facts) -> Iterator[Finding]:
    each = facts.comparisons
    if each and all(c.known and not (c.now.passing or c.shared or c.blocked) for c in each):
        yield found(
            "nothing_passed",
            "review",
            "Every check fails, and known_failures excuses it all. Add a check that can pass.",
        )


def users_checkout_rule(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        root, tops = each.terms.site.repo.root, each.terms.base.tops
        inner = re.findall(re.escape(str(root)) + r"(/[^\s'\":;&|)]*|(?=[\s'\":;&|)]|$))", each.check.run)
        if any(not (parts := Path(path.lstrip("/")).parts) or parts[0] in tops for path in inner):
            message = (
                "A check names your own checkout, so it doesn't look at the change. "
                "Write its paths from the root, in the plan's checks."
            )
            yield found("check_outside", "review", message)


def flaky_rule(facts: Facts) -> Iterator[Finding]:
    for each in facts.comparisons:
        if each.first:
            flipped = [id for id in each.first.failing if id not in each.now.failing]
            what = f"{listed(flipped)} under {quoted(each)}" if flipped else quoted(each)
            yield found("flaky", "review", f"{what} failed, then passed when run again.")
