"""The briefs that go out to children. Their fixed words are in `prompts/`."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ..domain.brief import CLAUSE, Brief
from ..domain.plan import Check, Lane, Plan
from ..domain.terms import Terms
from ..domain.text import one_line


@cache
def prompt(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def section(title: str, body: str) -> str:
    return f"## {title}\n{body.strip()}" if body.strip() else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def lane_brief(
    plan: Plan, lane: Lane, terms: Terms, base: str, earlier: Sequence[str] = (), news: str = ""
) -> Brief:
    """`earlier` is what the parent has already told this lane, and `news` why it runs again now."""
    task = _task(plan, lane)
    updates = joined(
        section("Earlier messages from the parent", bullets(earlier)), section("Now", news)
    ).strip()
    kind = "review" if lane.read_only else "implement"
    text = joined(
        prompt(kind).replace("{base}", base),
        task,
        section("Scope", _scope(lane)),
        section("Constraints", bullets((*plan.constraints, *terms.rules))),
        section("Checks", _checks(plan.checks_of(lane), terms)),
        section("Authority", prompt(f"{kind}-authority").replace("{clause}", CLAUSE)),
        updates,
        section("Reply", prompt(f"{kind}-reply")),
    )
    return Brief(
        role="review" if lane.read_only else "implement",
        text=text,
        follow_up=joined(news, prompt("reply-again")) if news else None,
        short=joined(task, section("Constraints", bullets(plan.constraints)), updates),
        scope=lane.scope,
    )


def opinion_brief(plan: Plan, lane: Lane, base: str) -> Brief:
    """For a second opinion. The attempt adds the diff, and never the claim."""
    text = joined(
        prompt("second-opinion").replace("{base}", base),
        _task(plan, lane),
        section("Constraints", bullets(plan.constraints)),
        section("Reply", prompt("delta-reply")),
    )
    return Brief(role="second-opinion", text=text)


def mention_of(folder: str) -> re.Pattern[str]:
    """The whole path only: with a repository at `/app`, `src/app/` and `/apple` are something else."""
    return re.compile(rf"(?:(?<![\w.~*/)}}\]-])|(?<=file://)){re.escape(folder)}(?![\w-]|\.\w)")


def without_path(brief: Brief, root: str) -> Brief:
    """A brief never tells a child where the user's checkout is."""

    def hide(text: str | None) -> str | None:
        return text and mention_of(root).sub(".", text)

    return brief.but(text=hide(brief.text), follow_up=hide(brief.follow_up), short=hide(brief.short))


def listed_goals(goals: Iterable[str]) -> str:
    """A title for tasks that have no goal in common."""
    return one_line("; ".join(goal.rstrip(".") for goal in goals), 160)


def _task(plan: Plan, lane: Lane) -> str:
    # A goal that only lists independent tasks would hand each child the others' work.
    is_part = lane.goal not in (None, plan.goal) and plan.goal != listed_goals(
        x.goal or "" for x in plan.lanes
    )
    whole = f"This is one part of a larger goal: {plan.goal}" if is_part else ""
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(lane.steps, 1))
    return joined(
        section("Objective", plan.goal_of(lane)),
        section("Background", joined(whole, plan.background)),
        section("Steps", steps),
    ).strip()


def _scope(lane: Lane) -> str:
    if lane.read_only:
        return (lane.scope and f"Look mainly at:\n{bullets(lane.scope)}") or ""
    if not lane.scope:
        return "Any file in this repository that the objective needs."
    return f"Change only paths that match these. A change elsewhere is rejected.\n{bullets(lane.scope)}"


def _checks(checks: Sequence[Check], terms: Terms) -> str:
    if not checks:
        return ""
    known = terms.known_failures
    failing = "Tests that already fail" if "base" in known else f"These tests ({', '.join(known)})"
    return joined(
        prompt("checks") + "\n" + bullets(f"`{check.run}`{_caution(check)}" for check in checks),
        f"{failing} are known failures and are not yours to fix." if known else "",
    )


def _caution(check: Check) -> str:
    if check.exclusive:
        return " (do not run this yourself: it uses something that other lanes share)"
    return " (slow: it runs once, on the final result, so do not run it yourself)" if check.final else ""
