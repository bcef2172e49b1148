"""What the user did with a change, for whoever reads it later."""

from collections.abc import Iterator

from ...domain.candidate import Landing
from ...domain.delegation import Delegation
from ...domain.requests import Accept
from ...domain.text import one_line, some
from ..literal import GOOD, MUTED, WARN, line
from .sheet import SheetEntry
from .subject import Subject
from .targets import Passage


def landed_where(landing: Landing) -> str:
    if landing.commit is None:
        return "taken out of your files" if landing.reverts else "written to your files, uncommitted"
    verb = "undone by" if landing.reverts else "committed as"
    return f"{verb} {landing.commit[:10]} on {landing.branch or 'the detached HEAD'}"


def undo_words(d: Delegation, landing: Landing) -> str:
    whose = f" of {some(landing.lanes)}" if len(d.lanes) > 1 else ""
    if landing.commit is None:
        return f"This takes the change{whose} out of your files."
    subject = one_line(landing.message.partition("\n")[0])
    return f"A new commit reverts {landing.commit[:10]} on {landing.branch or 'HEAD'}:\n  {subject}"


def landings_of(subject: Subject) -> list[Landing]:
    """Those of the lanes on screen, with what undid them."""
    landings, names = subject.d.landings, {lane.name for lane in subject.lanes}
    own = {each.commit or each.tree for each in landings if names.intersection(each.lanes)}
    return [each for each in landings if (each.reverts or each.commit or each.tree) in own]


def _led_to(consent: Accept, answer: str, landing: Landing) -> bool:
    """On a branch that had moved, the tree that landed is another, but the answer names the commit."""
    return consent.tree == landing.tree or bool(landing.commit and landing.commit[:10] in answer)


def decision_entries(subject: Subject) -> Iterator[SheetEntry]:
    d = subject.d
    whole = subject.lane is None and d.ending in ("committed", "applied")
    landings = list(d.landings) if whole else landings_of(subject)
    others = len(landings) < len(d.landings)
    for landing in landings:
        message = Passage("Commit message", landing.message) if landing.message else None
        yield SheetEntry(line(landed_where(landing)), ("◆", GOOD), message)
    if d.published and landings:
        yield SheetEntry(line(d.published.url or f"pushed to {d.published.pushed_to}"), ("◆", GOOD))
    for ask in d.asks:
        if isinstance(consent := ask.request, Accept) and ask.settled and ask.settled.ok:
            if others and not any(_led_to(consent, ask.settled.message, each) for each in landings):
                continue
            if consent.override:
                yield SheetEntry(f"You overrode the rejection: {consent.override}", ("!", WARN))
            elif consent.reviewed:
                yield SheetEntry("You said that you had reviewed it.", ("•", MUTED))
            if consent.unopened:
                yield SheetEntry(line(f"Not opened: {some(consent.unopened)}"), ("!", WARN))
