"""What makes a well-formed plan unfit to delegate. Each problem names its cause and its fix."""

import re
from collections.abc import Iterator
from itertools import combinations

from ..domain.plan import Lane, Plan
from ..domain.scope import overlap
from ..domain.text import one_line

LONGEST_BLOCK = 10

_PATCH = re.compile(
    r"^\s*(diff --git |@@ -\d+(,\d+)? \+\d+|--- \S.*\n\s*\+\+\+ \S"
    r"|\*\*\* (Begin Patch|Update File:)|<{7} SEARCH)",
    re.MULTILINE,
)
_FENCED = re.compile(r"(```+|~~~+)[^\n`]*\n(.*?)(?:\1|\Z)", re.DOTALL)
_INDENTED = re.compile(r"(?:^(?: {4}|\t)(?!\s*(?:[-*•]|\d+[.)])\s).*\S.*(?:\n+|\Z))+", re.MULTILINE)

_SENTENCES = re.compile(r"[.!;:](?:\s|$)|\n|\b(?:then|but)\b")
_NEGATED = re.compile(r"(\b(not|never|without|no|avoid)\b|n['’]t\b).*")
_CLAUSES = re.compile(r",|&&|\band\b")
_LEAD_IN = r"(?:(?:please|now|also|finally|lastly|afterwards|when done|once done|you (?:must|should)"
_LEAD_IN += r"|(?:make sure|be sure|remember) (?:to|you))\s+)*"
_WORK = r"(?:it|this|that|them|everything|(?:(?:the|your|all|these|a|new|both)\s+)*"
_WORK += r"(?:changes?|work|results?|fix(?:es)?|files?|branch|code|commits?|edits?|patch|tags?))"
_GIT_ORDER = re.compile(
    rf"{_LEAD_IN}(?:(?:run|do|execute|use|finish with)\s+(?:a\s+)?)?[`$ ]*git\s+(?:commit|push)\b.*"
)
_PLAIN_ORDER = re.compile(
    rf"{_LEAD_IN}(?:(?:force[- ])?(?:commit|push)(?:\s+{_WORK})?"
    r"|(?:make|create)\s+(?:a|one)\s+(?:\w+\s+)?commit)"
    r"(?:\s+(?:to|with|as|when|once|after|if|on|for|using|upstream|directly|separately)\b.*)?"
)
_OTHER_SENSE = re.compile(
    r"transaction|roll ?back|database|\b(?:db|session|stack|queue|heap|array|offsets?)\b"
)


def wording_problems(plan: Plan) -> list[str]:
    """Steps that do the child's job or the parent's: a plan says what to change, and never commits."""
    return [
        f"{where} {fault}"
        for lane in plan.lanes
        for where, text in _instructions(plan, lane)
        if (fault := _fault(text))
    ]


def _instructions(plan: Plan, lane: Lane) -> Iterator[tuple[str, str]]:
    of = f" of lane {lane.name!r}" if len(plan.lanes) > 1 else ""
    for number, step in enumerate(lane.steps, 1):
        yield f"Step {number}{of}", step
    if not lane.steps and not lane.read_only:
        yield f"The goal{of}", plan.goal_of(lane)


def _fault(text: str) -> str | None:
    fix = "Say what to change, and leave the code to the agent."
    if _PATCH.search(text):
        return f"holds a patch. {fix}"
    blocks = [match[2] for match in _FENCED.finditer(text)] + _INDENTED.findall(text)
    if (longest := max((len(block.strip().splitlines()) for block in blocks), default=0)) > LONGEST_BLOCK:
        return f"holds a code block of {longest} lines, over the limit of {LONGEST_BLOCK}. {fix}"
    if order := _order_to_commit(text):
        return (
            f"orders a commit or a push ({one_line(order, 60)!r}). Remove that: only you commit, on consent."
        )
    return None


def _order_to_commit(text: str) -> str | None:
    other_sense = _OTHER_SENSE.search(text.lower())
    for sentence in _SENTENCES.split(text.lower()):
        for clause in _CLAUSES.split(_NEGATED.sub("", sentence)):
            clause = clause.strip().lstrip("-*0123456789) ")
            if _GIT_ORDER.fullmatch(clause) or (not other_sense and _PLAIN_ORDER.fullmatch(clause)):
                return clause
    return None


def scope_problems(plan: Plan, *, unscoped: bool = False) -> Iterator[str]:
    """With `unscoped`, lanes may have no scope; they are then compared by the files that they change."""
    rivals = list(editing_at_once(plan))
    if not unscoped:
        for name in dict.fromkeys(lane.name for pair in rivals for lane in pair if not lane.scope):
            yield f"Lane {name!r} has no scope, and other lanes edit too. Give each a scope of its own."
    for one, other in rivals:
        if one.scope and other.scope and (globs := overlap(one.scope, other.scope)):
            yield (
                f"The scopes of lanes {one.name!r} and {other.name!r} overlap: a path could match both"
                f" {globs[0]!r} and {globs[1]!r}. Narrow one of them, or order the lanes with `after`."
            )


def editing_at_once(plan: Plan) -> Iterator[tuple[Lane, Lane]]:
    """The pairs of editing lanes of which neither comes after the other."""
    needs = {name: set(earlier) for name, earlier in plan.needs.items()}
    for one, other in combinations([lane for lane in plan.lanes if not lane.read_only], 2):
        if one.name not in needs[other.name] and other.name not in needs[one.name]:
            yield one, other


def check_problems(plan: Plan) -> Iterator[str]:
    for lane in plan.lanes:
        if not lane.read_only and lane.checks is None and plan.checks is None:
            who = f"Lane {lane.name!r}" if len(plan.lanes) > 1 else "The plan"
            yield (
                f"{who} has no check, so nothing could verify it. Add one (checks = [...] or --check CMD),"
                " or go without (checks = [] or --no-check)."
            )
