"""The second opinion: a read-only reviewer who sees the plan and the diff, and never the claim."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from ..agents.protocol import ProviderFailure
from ..agents.registry import agent_for
from ..domain.activity import Line, Session, Usage
from ..domain.attempt import Handback, Order
from ..domain.base import fold_key
from ..domain.brief import Brief
from ..domain.claim import json_objects, texts
from ..domain.delta import DELTA_LISTS, Delta, read_delta
from ..domain.route import Route
from ..domain.text import clip, count, one_line
from ..domain.verdict import SECOND_OPINION, Finding, Judgement, Level
from ..workspace.clock import time_limit
from ..workspace.repo import Repo
from ..workspace.site import Site
from ..workspace.threads import in_thread
from ..workspace.trees import patch
from .child import job_for

LONGEST_DIFF = 120_000
_MOST_DOUBTS = 20
_REFERENCE = re.compile(r"([^\s`'\"(]+):(\d{1,9})\b")

Emit = Callable[[Line | Usage], None]


class _NoOpinion(Exception):
    pass


async def second_opinion(
    site: Site, order: Order, handback: Handback, judgement: Judgement, emit: Emit
) -> Judgement:
    """The judgement with the first opinion that can be had. That at most asks for review."""
    if not (order.reviewers and order.review_brief):
        return _without(judgement, "no other provider is available. Add one with `twokey agents`", emit)
    diff = await in_thread(patch, site.repo, order.criteria.base, handback.tree)
    text = diff.decode(errors="replace")
    brief, reasons = _with_diff(order.review_brief, clip(text, LONGEST_DIFF)), []
    for route in order.reviewers:
        emit(Line("notice", f"Asking {route.label} for a second opinion."))
        try:
            delta = await _ask(site, order, handback.tree, route, brief, emit)
        except _NoOpinion as reason:
            reasons.append(f"{route.label} {one_line(str(reason), 300).rstrip('.')}")
            continue
        if len(text) > LONGEST_DIFF:
            cut = "The second opinion's brief held only the start and the end of this long diff."
            judgement = judgement.but(uncertain=(*judgement.uncertain, cut))
        return await in_thread(_with_opinion, site.repo, judgement, route, delta)
    return _without(judgement, "; ".join(reasons), emit)


def _with_diff(brief: Brief, diff: str) -> Brief:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", diff)), default=0))
    addition = f"\n\n## Diff\n{fence}diff\n{diff.rstrip()}\n{fence}\n"
    return brief.but(text=brief.text + addition, short=brief.short and brief.short + addition)


async def _ask(site: Site, order: Order, tree: str, route: Route, brief: Brief, emit: Emit) -> Delta:
    def hear(said: Line | Usage | Session) -> None:
        # The lane's session stays the implementer's.
        if not isinstance(said, Session):
            emit(said)

    # A checkout of its own: whatever the reviewer writes there is thrown away.
    async with site.lease(order.criteria.base, tree, order.criteria.preparation) as lease:
        try:
            job = job_for(lease, order, route, brief)
            async with time_limit(order.timeout_s):
                reply = await agent_for(job.provider).run(job, hear)
        except TimeoutError:
            raise _NoOpinion(f"gave no answer within {order.timeout_s:g} s") from None
        except ProviderFailure as failure:
            raise _NoOpinion(f"failed: {failure}") from None
        except Exception as error:
            # An optional reviewer's trouble must not cost the verdict that the checks have given.
            raise _NoOpinion(f"could not start: {error}") from error
    for data in (reply.data or {}, *reversed(list(json_objects(reply.text)))):
        if delta := _delta(data):
            return delta
    raise _NoOpinion("did not reply with a delta")


def _delta(data: dict[str, Any]) -> Delta | None:
    """Forgives a reply's shape, so that a doubt is not lost over it."""
    fields = {fold_key(key): value for key, value in data.items()}
    if isinstance(inner := fields.get("delta"), dict):
        fields |= {fold_key(key): value for key, value in inner.items()}
    lists = {name: texts(fields.get(name)) for name in DELTA_LISTS}
    objections = texts(fields.get("objections"))
    if fold_key(fields.get("decision")) == "disagree" and not objections:
        objections = texts(fields.get("summary") or "It disagrees with the change.")
    lists["challenges"] += objections
    try:
        return read_delta({**lists, "confidence": fold_key(fields.get("confidence"))})
    except ValidationError:
        return read_delta({**lists, "confidence": "medium"}) if any(lists.values()) else None


def _with_opinion(repo: Repo, judgement: Judgement, route: Route, delta: Delta) -> Judgement:
    doubts = (*delta.challenges, *delta.conflicts, *delta.gaps, *delta.discard_recommendations)
    level: Level = "note" if delta.confidence == "low" else "review"
    files, who = set(repo.files(judgement.tree)), f"Second opinion ({route.label})"
    findings = [_finding(who, text, level, files) for text in doubts[:_MOST_DOUBTS]]
    findings += [_finding(who, text, "note", files) for text in delta.follow_up_questions[:_MOST_DOUBTS]]
    judged = judgement.but(second_opinion=delta).with_findings(findings)
    if doubts:
        said = f"{who}: {count(len(doubts), 'doubt')}, with {delta.confidence} confidence."
        return judged.but(uncertain=(*judged.uncertain, said))
    return judged.but(
        verified=(*judged.verified, f"{who}: no objection, with {delta.confidence} confidence.")
    )


def _finding(who: str, text: str, level: Level, files: set[str]) -> Finding:
    text = one_line(text, 1000)
    places = ((path, int(line)) for path, line in _REFERENCE.findall(text) if path in files)
    path, line = next(places, (None, None))
    return Finding(kind=SECOND_OPINION, level=level, message=f"{who}: {text}", path=path, line=line)


def _without(judgement: Judgement, why: str, emit: Emit) -> Judgement:
    message = f"No second opinion could be had: {why}."
    emit(Line("notice", message))
    return judgement.but(uncertain=(*judgement.uncertain, message))
