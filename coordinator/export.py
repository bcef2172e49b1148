"""A delegation's report as Markdown, in which whatever anyone else wrote stays text."""

import time
from collections.abc import Iterable, Sequence

from ..domain.counterexample import Counterexample
from ..domain.delegation import Delegation
from ..domain.lane import LaneState
from ..domain.lines import LINE_WORDS
from ..domain.markup import as_markdown, code_span
from ..domain.text import count, mask, one_line, some, visible
from ..domain.words import OUTCOME_WORDS, lane_status
from .client import Client
from .report import attempts_line, changed_title, cost, decision, landed, size, title, uncertain, verified
from .review.readable import known_secrets


def markdown(client: Client, d: Delegation) -> str:
    if d.planning:
        from .planning.report import planning_markdown

        return visible(mask(planning_markdown(d), known_secrets(client, d)))
    return visible(mask(_of_work(d, drift_words(client, d)), known_secrets(client, d)))


def drift_words(client: Client, d: Delegation) -> list[str]:
    """What has happened to the branch of a waiting result."""
    behind, conflicts = client.drift(d)
    lines = [f"It has gained {count(behind, 'commit')} since this was checked."] if behind else []
    if conflicts:
        lines.append(f"This change now conflicts with it in {some(map(one_line, conflicts), 20)}.")
    return lines


def _of_work(d: Delegation, drift: Sequence[str]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(d.created_at))
    verdict = f"Verdict: {OUTCOME_WORDS[d.verdict]}" if d.verdict and not d.is_answer else ""
    lines = d.lines.summary if d.lines else ""
    facts = (verdict, size(d), lines, cost(d), when, f"`{d.id}`", f"base `{d.proposal.base[:10]}`")
    files = d.candidate.files if d.candidate else ()
    judgement = d.candidate.judgement if d.candidate else None
    marks = d.lines.marks if d.lines else []
    granted = (ask.request for ask in d.asks if ask.settled and ask.settled.ok)
    parts = [
        f"# {_inline(d.plan.goal)}",
        f"**{_inline(title(d))}.** {' · '.join(filter(None, facts))}",
        f"Hardened by `{d.proposal.hardened_by}`." if d.proposal.hardened_by else "",
        _listed("The branch has moved", drift),
        _listed("Landed", landed(d)),
        _listed(changed_title(d), (f"{code_span(one_line(file.path))} {file.extent}" for file in files)),
        _listed("Verified", verified(d)),
        _listed("Lines to read", (f"{code_span(one_line(x.label))}: {LINE_WORDS[x.status]}" for x in marks)),
        _listed("Still uncertain", uncertain(d)),
        _listed("Findings", (f"**{found.level}** {found.message}" for found in d.findings)),
        *(
            _counterexample(x)
            for x in (judgement.counterexamples if judgement else ())
            if x.outcome == "failed"
        ),
        _listed("Decisions", filter(None, map(decision, granted))),
        f"## Background\n\n{as_markdown(d.plan.background)}" if d.plan.background else "",
        *map(_lane, d.lanes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _inline(text: str) -> str:
    """The mark keeps it from being read as the start of a line, where three backticks open a block."""
    return as_markdown(f". {one_line(text)}").removeprefix(". ")


def _listed(title: str, items: Iterable[str], level: str = "##") -> str:
    bullets = "\n".join("- " + as_markdown(item.strip()).replace("\n", "\n  ") for item in items)
    return f"{level} {title}\n\n{bullets}" if bullets else ""


def _counterexample(example: Counterexample) -> str:
    code = "\n".join(f"    {line}" for line in example.code.splitlines())
    return f"## A test that fails on this change\n\nThe doubt: {_inline(example.doubt)}\n\n{code}"


def _lane(lane: LaneState) -> str:
    claim = lane.claim
    said = claim.summary if claim else ""
    if lane.last and lane.spec.read_only:
        said = lane.last.answer
    parts = [
        f"## Lane {_inline(lane.name)}: {_inline(lane_status(lane))}",
        as_markdown(attempts_line(lane)),
        _listed("Steps", lane.spec.steps, "###"),
        "### Claim, unchecked\n\n> " + as_markdown(said).replace("\n", "\n> ") if said else "",
    ]
    if claim:
        parts += [
            _listed("Deviations", claim.deviations, "###"),
            _listed("Objections", claim.objections, "###"),
            _listed("Alternatives", claim.alternatives, "###"),
        ]
    return "\n\n".join(filter(None, parts))
