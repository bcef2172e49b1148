"""What a lane's change does, in its child's words from every round, less the chat."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...domain.lane import Attempt, LaneState
from ...domain.text import one_line
from ...domain.verbs import imperative
from .subject import SENTENCE_END, first_sentence

_LONGEST_TEXT = 6000
_NO_PROSE = re.compile(r"^\s*```.*?(?:^\s*```|\Z)|^#{1,6} [^\n]*|^[ \t]*\*\*[^\n*]+\*\*:?$", re.M | re.S)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*]|\d+\.) )")
_GREETING = re.compile(r"^(?:(?:sure|certainly|of course|ok(?:ay)?|great|done|as requested)[,!:] )+", re.I)
_I = re.compile(r"^I(?:['’]ve| have)?(?: now| also| just)? (?=\w)")
_CHAT = re.compile(
    r"^\W*(?:sure|certainly|of course|ok(?:ay)?|great|perfect|(?:all )?done|finished|implemented|fixed)\W*$"
    r"|^(?:here(?:['’]s| is| are)|thanks|thank you|sorry|hope|please|feel free|happy to|good catch)\b"
    r"|\blet me know\b|\byou(?:['’]re| are) right\b|\bif you(?:['’]d)? (?:want|like|prefer)\b|\?$"
    r"|^(?:I )?(?:re-?)?ran\b|^note (?:to|for) ",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"(?:^|[;,] (?:and )?| and )(?:now )?(?:all |the |both |existing |new |full |\d+ )*"
    r"(?:tests?|checks?|(?:test )?suite)(?: now| still| all| are| is)*"
    r" (?:pass(?:es|ed|ing)?|green)\b[^.]{0,30}",
    re.IGNORECASE,
)


class LaneAccount(NamedTuple):
    subject: str
    """Empty unless the child wrote one."""
    paragraphs: Sequence[str]
    is_whole: bool
    """The child wrote them as a commit's body."""

    @property
    def deed(self) -> str:
        """Its first sentence as a command, if that starts with a verb: `Moved it.` gives `Move it`."""
        verb, _, rest = first_sentence("".join(self.paragraphs[:1]).removeprefix("- ")).partition(" ")
        return f"{stem.capitalize()} {rest}" if rest and (stem := imperative(verb)) else ""


def rounds_of(lane: LaneState) -> Sequence[Attempt]:
    """The attempts whose work has yet to land: the last that started from the base, and those since."""
    fresh = (n for n, each in enumerate(lane.attempts) if each.start is None or each.ticket.why == "follow")
    return lane.attempts[max(fresh, default=0) :]


def describe(lane: LaneState) -> LaneAccount:
    subject, is_whole = "", False
    paragraphs: list[str] = []
    deviations: list[str] = []
    for attempt in rounds_of(lane):
        claim = attempt.claim
        # How a conflict was resolved is no part of what the change does.
        if claim is None or claim.decision != "implemented" or attempt.ticket.why == "conflict":
            continue
        subject = claim.commit_subject or subject
        if claim.commit_body:
            paragraphs, deviations, is_whole = list(_prose(claim.commit_body)), [], True
        else:
            paragraphs += _prose(claim.summary)
            deviations += (text for each in claim.deviations for text in _prose(each))
    return LaneAccount(subject, list(dict.fromkeys(paragraphs + deviations)), is_whole)


def _prose(text: str) -> Iterator[str]:
    for paragraph in _PARAGRAPH_END.split(_NO_PROSE.sub("", text[:_LONGEST_TEXT])):
        sentences = filter(None, map(_plain, SENTENCE_END.split(one_line(paragraph))))
        if (joined := " ".join(sentences)).strip("-*. "):
            yield joined


def _plain(sentence: str) -> str:
    if _CHAT.search(sentence):
        return ""
    bare = _I.sub("", _GREETING.sub("", sentence))
    if bare != sentence and imperative(bare.partition(" ")[0]):
        sentence = bare[0].upper() + bare[1:]
    sentence = _PASSING.sub("", sentence)
    return sentence if sentence.strip(".! ") else ""
