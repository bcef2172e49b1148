"""An event as one line of a replay's timeline."""

from ...domain import events as e
from ...domain.delegation import Delegation
from ...domain.text import count, one_line
from ...domain.words import OUTCOME_WORDS, REPORT_WORDS, is_report, shown_name
from ..literal import MUTED
from ..signs import SIGNS, clock
from ..spans import Row, Span, cut

_QUEUED = {
    "gap": "sent back: it failed its checks",
    "feedback": "sent back by you",
    "answer": "answered",
    "conflict": "sent back with a conflict",
    "follow": "sent back by the pull request",
    "carry": "moved onto a newer base",
}


def notable(event: e.Event) -> bool:
    """The cards show the others, and a list of them would bury what happened."""
    if isinstance(event, e.GateStepped):
        return event.step.status != "running"
    return not isinstance(event, (e.Spent, e.SessionOpened, e.AttemptPlaced, e.RunnerStarted))


def event_rows(item: tuple[e.Entry, float], width: int, d: Delegation) -> list[Row]:
    """`item` is an entry and when its delegation began."""
    (_, _, at, event), began = item
    text, style = _told(event)
    name = getattr(event, "lane", None)
    if lane := next((each for each in d.lanes if each.name == name), None):
        name = shown_name(d, lane)
    read_only = bool(lane and lane.spec.read_only)
    if isinstance(event, e.AttemptEnded) and is_report(event.result.outcome, read_only=read_only):
        text, style = REPORT_WORDS, SIGNS["unverified"][1]
    who = f"{one_line(name, width // 4)} " if name else ""
    return [cut(((f"{clock(at - began)} ", MUTED), (who, "bold"), (one_line(text, 200), style)), width)]


def _told(event: e.Event) -> Span:
    match event:
        case e.Opened():
            return "plan approved", ""
        case e.AttemptStarted():
            return f"→ {event.choice.route.label}", ""
        case e.BaseFailing():
            return f"{count(len(event.tests), 'test fails', 'tests fail')} before the change", MUTED
        case e.CandidateFormed():
            return "result put together", MUTED
        case e.HandedBack():
            return f"handed back {count(len(event.handback.files), 'file')}", ""
        case e.GateStepped(step=step):
            return f"{step.label}: {step.status}", MUTED
        case e.AttemptEnded(result=result):
            return OUTCOME_WORDS[result.outcome], SIGNS.get(result.outcome, SIGNS["asked"])[1]
        case e.CandidateJudged() | e.Rejudged():
            verdict = event.judgement.verdict
            return f"result {OUTCOME_WORDS[verdict]}", SIGNS[verdict][1]
        case e.LinesProbed():
            return event.lines.summary or "lines probed", MUTED
        case e.LaneQueued():
            return _QUEUED.get(event.why, f"queued: {event.why}"), ""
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
            return "nothing left to run", MUTED
    return event.type.replace("_", " "), MUTED
