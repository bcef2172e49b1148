"""The briefs that go out to children. Their fixed words are in `prompts/`."""

import re
import shlex
from collections.abc import Iterable, Sequence

from ..domain.brief import CLAUSE, Brief
from ..domain.plan import Check, Lane, Plan
from ..domain.terms import Terms
from ..domain.text import one_line
from .prose import bullets, fenced, joined, prompt, section
from .situation import Situation, changes_around, earlier_lanes, other_lanes

_ALONE = Situation()


def lane_brief(
    plan: Plan,
    lane: Lane,
    terms: Terms,
    base: str,
    earlier: Sequence[str] = (),
    news: str = "",
    situation: Situation = _ALONE,
) -> Brief:
    """`earlier` is what the parent has already told this lane, and `news` why it runs again now."""
    task = joined(_task(plan, lane), section("Done before you", earlier_lanes(plan, lane, situation))).strip()
    news = joined(news, changes_around(plan, lane, situation)).strip()
    updates = joined(
        section("Earlier messages from the parent", bullets(earlier)), section("Now", news)
    ).strip()
    kind = "review" if lane.read_only else "implement"
    text = joined(
        _opening(plan, kind, base, situation.branch),
        task,
        section("Scope", _scope(lane)),
        section("Constraints", bullets((*plan.constraints, *terms.rules))),
        section("Checks", _checks(plan.checks_of(lane), terms, lane.read_only)),
        section("Evidence", _evidence(plan.checks_of(lane)) if plan.evidence and not lane.read_only else ""),
        section("Other lanes", other_lanes(plan, lane, situation, unrelated=_are_unrelated(plan))),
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


def _opening(plan: Plan, kind: str, base: str, branch: str | None) -> str:
    is_part = sum(not lane.read_only for lane in plan.lanes) > 1 and not _are_unrelated(plan)
    return prompt(kind).format(
        what="one part of a plan" if is_part else "the task below",
        base=base,
        branch=f", for the branch `{branch}`" if branch else "",
    )


def _are_unrelated(plan: Plan) -> bool:
    """A goal that only lists independent tasks would hand each child the others' work."""
    return len(plan.lanes) > 1 and plan.goal == listed_goals(lane.goal or "" for lane in plan.lanes)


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
    whole = ""
    if lane.goal not in (None, plan.goal) and not _are_unrelated(plan):
        lead = "This is one part of a larger goal" if len(plan.lanes) > 1 else "It serves this goal"
        whole = f"{lead}: {plan.goal}"
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(lane.steps, 1))
    return joined(
        section("Objective", plan.goal_of(lane)),
        section("Background", joined(whole, plan.background)),
        section("Steps", steps),
    ).strip()


def _scope(lane: Lane) -> str:
    if lane.read_only:
        return f"Look mainly at:\n{bullets(lane.scope)}" if lane.scope else ""
    if not lane.scope:
        return "Any file in this repository that the objective needs."
    return f"Change only paths that match these. A change elsewhere is rejected.\n{bullets(lane.scope)}"


def _checks(checks: Sequence[Check], terms: Terms, read_only: bool) -> str:
    if not checks:
        return ""
    known = terms.known_failures
    failing = "Tests that already fail" if "base" in known else f"These tests ({', '.join(known)})"
    return joined(
        prompt("checks") + "\n" + bullets(f"`{check.run}`{_caution(check)}" for check in checks),
        f"{failing} are known failures and are not yours to fix." if known else "",
        prompt("require-tested") if terms.require_tested and not read_only else "",
    )


def _evidence(checks: Sequence[Check]) -> str:
    own = [check.run for check in checks if not (check.exclusive or check.final)]
    commands = [
        shlex.join(["twokey", "evidence", "run", "--id", f"check-{number}", "--", "sh", "-c", command])
        for number, command in enumerate(own, 1)
    ]
    return joined(prompt("evidence"), fenced("\n".join(commands), "sh")) if commands else ""


def _caution(check: Check) -> str:
    if check.exclusive:
        return " (do not run this yourself: it uses something that other lanes share)"
    return " (slow: it runs once, on the final result, so do not run it yourself)" if check.final else ""
