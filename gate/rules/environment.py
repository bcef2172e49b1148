"""Rules on causes outside the change. Each names the setting that cures it, and none blames the agent."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...domain.text import one_line
from ..execution.comparison import Comparison
from ..execution.obstacles import Obstacle
from ..facts import Facts
from ..wording import quoted
from .rule import Sign, rule


@rule("no_checks", "review", "The plan has no check", cause="environment")
def no_checks(facts: Facts) -> Iterator[Sign]:
    if not (facts.criteria.checks or facts.criteria.read_only):
        yield Sign("No check was run. Add checks to the plan, or to [checks] in twokey.toml.")


@rule("base_setup_failed", "review", "Setup fails, on the base too", cause="environment")
def base_setup_failed(facts: Facts) -> Iterator[Sign]:
    if not (facts.now and facts.base and facts.now.setup) or facts.now.setup.passed or facts.base.trials:
        return
    run = facts.now.setup
    how = "timed out" if run.timed_out else f"failed with exit code {run.exit_code}"
    fix = "Raise check_timeout_s in config.toml" if run.timed_out else "Correct setup in twokey.toml"
    yield Sign(
        f"Setup (`{one_line(run.command, 120)}`) {how}, on the base too. {fix}.{_last_words(run.output)}"
    )


def _last_words(output: str) -> str:
    lines = output.strip().splitlines()
    telling = [line for line in lines if re.search(r"(?i)error|not found|no module|no rule|missing", line)]
    return f" It said: {one_line((telling or lines)[-1 if not telling else 0], 200)}" if lines else ""


def _blocked(facts: Facts, obstacle: Obstacle) -> list[Comparison]:
    return [each for each in facts.comparisons if each.blocked == obstacle and not each.shared]


@rule("base_timeout", "review", "A check times out, on the base too", cause="environment")
def base_timeout(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "timeout"):
        cure = "Raise the check's timeout_s, or check_timeout_s in config.toml."
        yield Sign(f"{quoted(each)} times out, on the base too. {cure}")


@rule("cannot_start", "review", "A check can't start, on the base either", cause="environment")
def cannot_start(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "cannot_start"):
        cure = "Correct it in the plan's checks, or give it what it needs with setup or copy in twokey.toml."
        yield Sign(f"{quoted(each)} can't start, on the base too. {cure}{_last_words(each.now.run.output)}")


@rule("no_tests", "review", "A check runs no test, on the base either", cause="environment")
def no_tests(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "no_tests"):
        yield Sign(
            f"{quoted(each)} runs no test, on the base too. Point the plan's checks at tests that exist."
        )


@rule(
    "nothing_passed", "review", "Every check fails, and `known_failures` excuses it all", cause="environment"
)
def nothing_passed(facts: Facts) -> Iterator[Sign]:
    if facts.comparisons and all(
        each.known and not (each.now.passing or each.shared or each.blocked) for each in facts.comparisons
    ):
        yield Sign("Every check fails, and known_failures excuses it all. Add a check that can pass.")


@rule("check_outside", "review", "A check names your own checkout by its full path", cause="environment")
def check_outside(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        root, tops = facts.repo.root, each.terms.base.tops
        inner = re.findall(re.escape(str(root)) + r"(/[^\s'\":;&|)]*|(?=[\s'\":;&|)]|$))", each.check.run)
        if any(not (parts := Path(path.lstrip("/")).parts) or parts[0] in tops for path in inner):
            yield Sign(
                "A check names your own checkout, so it doesn't look at the change. "
                "Write its paths from the root, in the plan's checks."
            )
