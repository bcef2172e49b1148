"""What the user did with a change, for whoever reads it later."""

from collections.abc import Iterator

from ...domain.candidate import Landing
from ...domain.delegation import Delegation
from ...domain.requests import Accept
from ...domain.text import some
from ..literal import GOOD, MUTED, WARN, line
from .sheet import Entry
from .targets import Passage


def landed_where(landing: Landing) -> str:
    if landing.commit is None:
        return "taken out of your files" if landing.reverts else "written to your files, uncommitted"
    verb = "undone by" if landing.reverts else "committed as"
    return f"{verb} {landing.commit[:10]} on {landing.branch or 'the detached HEAD'}"


def decision_entries(d: Delegation) -> Iterator[Entry]:
    for landing in d.landings:
        message = Passage("Commit message", landing.message) if landing.message else None
        yield Entry(line(landed_where(landing)), ("◆", GOOD), message)
    if d.published:
        yield Entry(line(d.published.url or f"pushed to {d.published.pushed_to}"), ("◆", GOOD))
    for ask in d.asks:
        if isinstance(consent := ask.request, Accept) and ask.settled and ask.settled.ok:
            if consent.override:
                yield Entry(f"You overrode the gate: {consent.override}", ("!", WARN))
            elif consent.reviewed:
                yield Entry("You said that you had reviewed it.", ("•", MUTED))
            if consent.unopened:
                yield Entry(line(f"Not opened: {some(consent.unopened)}"), ("!", WARN))
