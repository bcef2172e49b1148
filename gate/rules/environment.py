"""Rules on causes outside the change. Each names the setting that cures it, and none blames the agent."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...domain.text import one_line
from ..execution.causes import Outside
from ..execution.comparison import Comparison
from ..execution.obstacles import Obstacle
from ..facts import Facts
from ..wording import quoted
from .rule import Sign, rule

_THEN = "Then `twokey recheck` judges the same work again."
_TELLING = re.compile(r"error|not found|no module|no rule|missing|no such file", re.IGNORECASE)


@rule("no_checks", "review", "The plan has no check", cause="environment")
def no_checks(facts: Facts) -> Iterator[Sign]:
    if not (facts.criteria.checks or facts.criteria.read_only):
        yield Sign("No check was run.", advice="Add checks to the plan, or to [checks] in twokey.toml.")


@rule("base_setup_failed", "review", "Setup fails, on the base too", cause="environment")
def base_setup_failed(facts: Facts) -> Iterator[Sign]:
    if not (facts.now and facts.base and facts.now.setup) or facts.now.setup.passed or facts.base.trials:
        return
    run, cause = facts.now.setup, facts.setup_cause
    setup = f"Setup (`{one_line(run.command, 120)}`)"
    if run.timed_out:
        yield Sign(
            f"{setup} times out, on the base too.", advice=f"Raise check_timeout_s in config.toml. {_THEN}"
        )
    elif cause and cause.kind != "program":
        yield _about(setup, cause)
    else:
        message = f"{setup} fails with exit code {run.exit_code}, on the base too.{_last_words(run.output)}"
        yield Sign(message, advice=f"Correct setup in twokey.toml, or install what it needs. {_THEN}")


@rule(
    "outside_cause",
    "review",
    "Something outside the tree stops a check: a missing file or program, a denied write, disk or network",
    cause="environment",
)
def outside_cause(facts: Facts) -> Iterator[Sign]:
    if facts.setup_cause and facts.base and facts.base.trials:
        yield _about("Setup", facts.setup_cause)
    for each in facts.comparisons:
        if each.blocked in (None, "outside"):
            distinct = {(cause.kind, cause.subject): cause for cause in each.outside.values()}
            yield from (_about(quoted(each), cause) for cause in list(distinct.values())[:3])


def _about(subject: str, cause: Outside) -> Sign:
    return Sign(f"{subject} {one_line(cause.problem)}.{_said(cause.said)}", advice=f"{cause.cure} {_THEN}")


def _said(line: str) -> str:
    return f' It said: "{one_line(line.removeprefix("E  "), 300)}".' if line.strip() else ""


def _last_words(output: str) -> str:
    lines = output.strip().splitlines()
    errors = (line for line in lines if re.search(r"\w+Error: ", line))
    return _said(next(errors, None) or next(filter(_TELLING.search, lines), "".join(lines[-1:])))


def _blocked(facts: Facts, obstacle: Obstacle) -> list[Comparison]:
    return [each for each in facts.comparisons if each.blocked == obstacle and not each.shared]


@rule("base_timeout", "review", "A check times out, on the base too", cause="environment")
def base_timeout(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "timeout"):
        cure = f"Raise the check's timeout_s, or check_timeout_s in config.toml. {_THEN}"
        yield Sign(f"{quoted(each)} times out, on the base too.", advice=cure)


@rule("cannot_start", "review", "A check can't start, on the base either", cause="environment")
def cannot_start(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "cannot_start"):
        if cause := next(iter(each.outside.values()), None):
            yield _about(f"{quoted(each)} can't start: it", cause)
        else:
            message = f"{quoted(each)} can't start, on the base either.{_last_words(each.now.run.output)}"
            cure = "Correct the checks, or give them what they need with setup or copy in twokey.toml."
            yield Sign(message, advice=f"{cure} {_THEN}")


@rule("no_tests", "review", "A check runs no test, on the base either", cause="environment")
def no_tests(facts: Facts) -> Iterator[Sign]:
    for each in _blocked(facts, "no_tests"):
        cure = "Point the plan's checks at tests that exist."
        yield Sign(f"{quoted(each)} runs no test, on the base either.", advice=cure)


@rule(
    "nothing_passed", "review", "Every check fails, and `known_failures` excuses it all", cause="environment"
)
def nothing_passed(facts: Facts) -> Iterator[Sign]:
    if facts.comparisons and all(
        each.known and not (each.now.passing or each.shared or each.blocked) for each in facts.comparisons
    ):
        said = _last_words(facts.comparisons[0].now.run.output)
        yield Sign(
            f"Every check fails, and known_failures excuses it all.{said}",
            advice="Add a check that can pass.",
        )


@rule(
    "runs_alone", "note", "The checks fail when another run of them goes on at the same time", cause="project"
)
def runs_alone(facts: Facts) -> Iterator[Sign]:
    if facts.needs_to_run_alone:
        message = "The checks failed while the gate ran them in other checkouts too, and passed twice alone."
        yield Sign(message, advice="If they share a port or a database, give the check `exclusive = true`.")


@rule("check_outside", "review", "A check names your own checkout by its full path", cause="environment")
def check_outside(facts: Facts) -> Iterator[Sign]:
    for each in facts.comparisons:
        root, tops = facts.repo.root, each.terms.base.tops
        inner = re.findall(re.escape(str(root)) + r"(/[^\s'\":;&|)]*|(?=[\s'\":;&|)]|$))", each.check.run)
        if any(not (parts := Path(path.lstrip("/")).parts) or parts[0] in tops for path in inner):
            yield Sign(
                "A check names your own checkout, so it doesn't look at the change.",
                advice="Write its paths from the root, in the plan's checks.",
            )
