"""An event as one line of a replay's timeline."""

from ...domain import events as e
from ...domain.text import count, dollars, one_line
from ...domain.words import OUTCOME_WORDS
from ..literal import MUTED
from ..signs import SIGNS, clock, route_words
from ..spans import Row, Span, cut

_QUEUED = {"gap": "sent back by the gate", "feedback": "sent back by you", "answer": "answered"}


def event_rows(item: tuple[e.Entry, float], width: int) -> list[Row]:
    """`item` is an entry and when its delegation began."""
    (_, _, at, event), began = item
    text, style = _told(event)
    lane = getattr(event, "lane", None)
    who = f"{one_line(lane, width // 4)} " if lane else ""
    return [cut(((f"{clock(at - began)} ", MUTED), (who, "bold"), (one_line(text, 200), style)), width)]


def _told(event: e.Event) -> Span:
    match event:
        case e.Opened():
            return "plan approved", ""
        case e.AttemptStarted():
            return f"→ {route_words(event.choice.route)}", ""
        case e.AttemptPlaced():
            return "checkout ready", MUTED
        case e.HandedBack():
            return f"handed back {count(len(event.handback.files), 'file')}", ""
        case e.GateStepped(step=step):
            return f"{step.name}: {step.status}", MUTED
        case e.AttemptEnded(result=result):
            return OUTCOME_WORDS[result.outcome], SIGNS.get(result.outcome, SIGNS["asked"])[1]
        case e.CandidateJudged() | e.Rejudged():
            verdict = event.judgement.verdict
            return f"result {OUTCOME_WORDS[verdict]}", SIGNS[verdict][1]
        case e.LaneQueued():
            return _QUEUED.get(event.why, f"queued: {event.why}"), ""
        case e.Spent():
            return f"spent {dollars(event.usage.cost_usd)}", MUTED
        case e.Steered():
            return f"steered: {event.text}", ""
        case e.Requested():
            return f"you: {event.request.do.replace('_', ' ')}", "bold"
        case e.Settled():
            return event.message or "done", MUTED
        case e.Landed(landing=landing):
            verb = "undone by" if landing.reverts else "committed"
            return f"{verb} {landing.commit[:7]}" if landing.commit else "applied", SIGNS["landed"][1]
        case e.Closed():
            return event.state, ""
        case e.Rested():
            return "runner left", MUTED
    return event.type.replace("_", " "), MUTED
