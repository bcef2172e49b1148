"""The trailers that say who made a commit's change and how it was judged."""

import re
from collections.abc import Iterable

from ...domain.activity import Usage
from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.lane import Attempt, LaneState
from ...domain.text import one_line, some, visible
from .description import rounds_of

_TRAILER = re.compile(r"[A-Za-z][\w-]*: \S")
_OUR_TRAILER = re.compile(
    r"^(?=\s*(?:implemented-by|verified-by|reviewed-findings|gate-overridden|twokey-id|patched-by-parent)\s*:)",
    re.IGNORECASE | re.MULTILINE,
)


def trailers_for(d: Delegation, candidate: Candidate, override: str | None) -> list[tuple[str, str]]:
    credits = dict.fromkeys(attempt.credit for name in candidate.lanes for attempt in _credited(d.lane(name)))
    patched = [("Patched-by-parent", some(candidate.patched, 20))] if candidate.patched else []
    return [
        *(("Implemented-by", credit) for credit in credits),
        _verdict_trailer(candidate, override),
        ("Twokey-Id", d.id),
        *patched,
    ]


def _credited(lane: LaneState) -> list[Attempt]:
    """A round by hand that spent tokens was one in the agent's own program."""
    rounds = list(rounds_of(lane))
    if lane.conversation and any(each.by_hand and each.usage != Usage() for each in rounds):
        return [lane.conversation, *rounds]
    return rounds


def _verdict_trailer(candidate: Candidate, override: str | None) -> tuple[str, str]:
    judgement = candidate.judgement
    if judgement is None or judgement.verdict == "rejected":
        return "Gate-overridden", override or ""
    if judgement.verdict == "verified":
        return "Verified-by", "twokey"
    kinds = ["unverified"] if judgement.verdict == "unverified" else []
    kinds += [finding.kind for finding in judgement.findings if finding.level != "note"]
    return "Reviewed-findings", ", ".join(dict.fromkeys(kinds)) or judgement.verdict


def with_trailers(text: str, trailers: Iterable[tuple[str, str]]) -> str:
    """No line of `text`, and no value, can pass for one of our trailers or hide them."""
    text = _OUR_TRAILER.sub(
        ">", "\n".join(map(str.rstrip, visible(text.replace("\r\n", "\n")).strip().split("\n")))
    )
    # Git reads no trailer below a patch divider or a line of scissors.
    text = re.sub(r"^(?=---(\s|$)|\S+ -+ >8 -+$)", " ", text, flags=re.MULTILINE)
    rest, _, last = text.rpartition("\n\n")
    joins = bool(rest) and all(_TRAILER.match(line) for line in last.split("\n"))
    return (
        text + ("\n" if joins else "\n\n") + "".join(f"{key}: {one_line(value)}\n" for key, value in trailers)
    )
