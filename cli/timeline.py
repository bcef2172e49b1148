"""A delegation's events as the lines of a story, for `replay` without a terminal."""

from collections.abc import Iterator, Sequence

from ..coordinator.api.reports import decision
from ..domain import events as e
from ..domain.delegation import Delegation
from ..domain.text import count, some
from ..domain.words import OUTCOME_WORDS
from .progress import describe, unlabelled


def timeline(d: Delegation, entries: Sequence[e.Entry]) -> Iterator[tuple[float, str]]:
    """Seconds from the start, and what happened. Bookkeeping is left out."""
    for entry in entries:
        if text := _told(d, entry) or describe(entry.event):
            yield entry.at - entries[0].at, unlabelled(d, text)


def _told(d: Delegation, entry: e.Entry) -> str:
    match event := entry.event:
        case e.Opened():
            return f"Approved: {event.proposal.plan.goal}"
        case e.HandedBack(handback=handback):
            said = f": {handback.claim.summary}" if handback.claim and handback.claim.summary else ""
            return f"[{event.lane}] handed back {count(len(handback.files), 'file')}{said}"
        case e.StepRecorded(step=step) if step.status not in ("pending", "in_progress"):
            return f"[{step.name}] {step.status}"
        case e.CandidateJudged():
            lines = event.judgement.lines.summary if event.judgement.lines else ""
            return " · ".join(filter(None, (f"Result: {OUTCOME_WORDS[event.judgement.verdict]}", lines)))
        case e.LinesProbed(lines=probed) if probed.probes == "done" and probed.marks:
            return f"Lines to read: {some((place.label for place in probed.marks), 8)}"
        case e.Rebased():
            return f"Moved onto {event.base[:10]}"
        case e.Requested():
            answer = next(ask.settled for ask in d.asks if ask.seq == entry.seq)
            refused = answer and not answer.ok
            return f"Asked to {event.request.do.replace('_', ' ')}." if refused else decision(event.request)
        case e.Settled():
            return event.message if event.ok else f"Refused: {event.message}"
        case e.Interrupted():
            return f"Interrupted. {event.reason}"
        case e.CombineFailed():
            return event.message
        case e.Halted():
            return event.reason
    return ""
