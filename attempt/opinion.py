"""The second opinion: a read-only reviewer who sees the plan and the diff, and never the claim."""

import re
from collections.abc import Callable, Sequence

from ..agents.protocol import ProviderFailure
from ..agents.registry import agent_for
from ..domain.activity import Line, Session, Usage
from ..domain.attempt import Handback, Order
from ..domain.base import fold_key
from ..domain.brief import Brief
from ..domain.bugs import cause
from ..domain.counterexample import COUNTEREXAMPLE, TESTS_KEY, Counterexample, split_off_tests
from ..domain.delta import DELTA_KEYS, Delta, delta_from
from ..domain.replies import Unreadable, find_reply, unwrapped
from ..domain.reply_values import Fields, fields_of, texts
from ..domain.route import Route
from ..domain.text import clip, count, mask, one_line
from ..domain.verdict import SECOND_OPINION, Finding, Judgement, Level
from ..gate.gate import Gate
from ..gate.lines.counterexamples import run_counterexamples
from ..workspace.clock import time_limit
from ..workspace.site import Site
from ..workspace.threads import in_thread
from ..workspace.trees import patch
from .child import job_for

_KEYS = (*DELTA_KEYS, TESTS_KEY)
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
    secrets = await in_thread(site.config.secrets_in, site.repo.root, order.criteria.preparation)
    text = mask(diff.decode(errors="replace"), secrets)
    brief, reasons = _with_diff(order.review_brief, clip(text, LONGEST_DIFF)), []
    for route in order.reviewers:
        emit(Line("notice", f"Asking {route.label} for a second opinion."))
        try:
            fields = await _ask(site, order, handback.tree, route, brief, emit)
        except _NoOpinion as reason:
            reasons.append(f"{route.label} {one_line(str(reason), 300).rstrip('.')}")
            continue
        if len(text) > LONGEST_DIFF:
            cut = "The second opinion's brief held only the start and the end of this long diff."
            judgement = _limited(judgement, cut)
        fields, tests = split_off_tests(fields)
        tests = [test.but(doubt=mask(test.doubt, secrets), code=mask(test.code, secrets)) for test in tests]
        if tests:
            emit(Line("notice", f"Running {count(len(tests), 'test')} that {route.label} attached."))
        tests = await _tried(site, order, handback.tree, tests)
        files = set(await in_thread(site.repo.files, handback.tree))
        return _with_opinion(judgement, _Reviewer(route, files), _delta(fields), tests)
    return _without(judgement, "; ".join(reasons), emit)


def _with_diff(brief: Brief, diff: str) -> Brief:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", diff)), default=0))
    addition = f"\n\n## Diff\n{fence}diff\n{diff.rstrip()}\n{fence}\n"
    return brief.but(text=brief.text + addition, short=brief.short and brief.short + addition)


async def _ask(site: Site, order: Order, tree: str, route: Route, brief: Brief, emit: Emit) -> Fields:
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
            raise _NoOpinion(f"could not start: {cause(error, site.home, site.repo.root)}") from error
    try:
        fields = reply.data or find_reply(reply.text, (*_KEYS, "delta", "decision"))
    except Unreadable as error:
        raise _NoOpinion(f"gave a reply that can't be read: {error}") from None
    fields = fields_of(fields or {})
    # A reply may have its confidence outside and its lists within.
    fields = unwrapped(fields, _KEYS) | unwrapped({"delta": fields.get("delta")}, _KEYS)
    if not _has_an_opinion(fields):
        raise _NoOpinion("did not reply with a delta")
    return fields


def _has_an_opinion(fields: Fields) -> bool:
    says_something = any(fields.get(key) for key in _KEYS)
    return says_something or fold_key(fields.get("decision")) == "disagree"


def _delta(fields: Fields) -> Delta:
    delta = delta_from(fields)
    if fold_key(fields.get("decision")) == "disagree" and not delta.challenges:
        return delta.but(challenges=tuple(texts(fields.get("summary") or "It disagrees with the change.")))
    return delta


async def _tried(site: Site, order: Order, tree: str, tests: list[Counterexample]) -> list[Counterexample]:
    try:
        return await run_counterexamples(Gate(site), order.criteria, tree, tests)
    except OSError as error:
        return [test.but(output=str(error)) for test in tests]


class _Reviewer:
    def __init__(self, route: Route, files: set[str]) -> None:
        self.name, self.files = f"Second opinion ({route.label})", files

    def says(self, text: str, level: Level, more: str = "", kind: str = SECOND_OPINION) -> Finding:
        text = one_line(text, 1000)
        places = ((path, int(line)) for path, line in _REFERENCE.findall(text) if path in self.files)
        path, line = next(places, (None, None))
        message = f"{self.name}: {text.rstrip('.')}. {more}" if more else f"{self.name}: {text}"
        return Finding(kind=kind, level=level, message=message, path=path, line=line, cause="lane")

    def shows(self, test: Counterexample, level: Level) -> Finding:
        """`level` is that of a doubt which nothing has settled."""
        if test.outcome == "failed":
            return self.says(test.doubt, "review", f"Its test fails: {test.gist}", COUNTEREXAMPLE)
        if test.outcome == "passed":
            return self.says(test.doubt, "note", "Its test for this passes.")
        return self.says(test.doubt, level, f"Its test could not be run: {test.gist}")


def _with_opinion(
    judgement: Judgement, reviewer: _Reviewer, delta: Delta, tests: Sequence[Counterexample]
) -> Judgement:
    listed = (*delta.challenges, *delta.conflicts, *delta.gaps, *delta.discard_recommendations)
    doubts = [text for text in listed if not any(test.is_about(text) for test in tests)]
    level: Level = "note" if delta.confidence == "low" else "review"
    findings = [reviewer.shows(test, level) for test in tests]
    findings += [reviewer.says(text, level) for text in doubts[:_MOST_DOUBTS]]
    findings += [reviewer.says(text, "note") for text in delta.follow_up_questions[:_MOST_DOUBTS]]
    judged = judgement.but(second_opinion=delta, counterexamples=tuple(tests)).with_findings(findings)
    if standing := len(doubts) + sum(test.outcome != "passed" for test in tests):
        said = f"{reviewer.name}: {count(standing, 'doubt')}, with {delta.confidence} confidence."
        return _limited(judged, said)
    said = "its tests for its doubts pass" if tests else f"no objection, with {delta.confidence} confidence"
    return judged.but(verified=(*judged.verified, f"{reviewer.name}: {said}."))


def _without(judgement: Judgement, why: str, emit: Emit) -> Judgement:
    message = f"No second opinion could be had: {why}."
    emit(Line("notice", message))
    return _limited(judgement, message)


def _limited(judgement: Judgement, limit: str) -> Judgement:
    return judgement.but(
        uncertain=(*judgement.uncertain, limit), opinion_limits=(*judgement.opinion_limits, limit)
    )
