"""The commit message that twokey drafts: what the change does, for someone who reads the log."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.lane import LaneState
from ...domain.markup import inert_lines, inert_words
from ...domain.text import one_line, some
from ...domain.verbs import VERBS, imperative
from ...workspace.repo import Repo
from .commit_style import WIDTH, style_of
from .description import LaneAccount, describe
from .subject import first_sentence, subject_for

_MOST_PARAGRAPHS = 40
_MOST_FINDINGS = 10
_LONGEST_WORD = 98
"""commitlint's presets refuse a line of over 100 characters."""
_LEFT_OUT, _FINDINGS = _EVIDENCE = ("Taken in part or left out:", "Accepted with these findings:")
_SYMPTOM = re.compile(
    r"\b(?:fails?|crash(?:es)?|raises?|throws?|hangs?|broken|wrong|bug|error|cannot|does not)\b|n't\b|\?$"
    r"|\b(?:(?:is|are) being|instead of|should|incorrect(?:ly)?|unexpected(?:ly)?|missing|too \w+)\b",
    re.I,
)
_FOLLOW_UP = "Address the feedback on the pull request"


def draft_message(d: Delegation, repo: Repo) -> str:
    """The part of the message that the user may edit. Nothing in it can act on a forge."""
    lanes = [d.lane(name) for name in d.candidate.lanes] if d.candidate else list(d.required)
    told = [describe(lane) for lane in lanes]
    goal, endings = (_FOLLOW_UP, ()) if d.following_up else _goal(d, lanes)
    headline = _headline(goal, told, is_fallback=d.following_up)
    if len(told) == 1 and told[0].subject:
        endings = ()
    paragraphs = list(
        dict.fromkeys(text for each in told for text in _paragraphs(each, alone=len(told) == 1))
    )
    style = style_of(repo, d.proposal.head)
    subject = subject_for(
        headline,
        ["bugfix"] if d.following_up else [tag for lane in lanes for tag in d.plan.tags_of(lane.spec)],
        [file.path for file in d.candidate.files] if d.candidate else [],
        style,
        endings,
        context="\n".join([d.plan.goal, d.plan.background, *paragraphs]),
    )
    if not _says(subject, goal) and not (d.following_up or any(x.subject or x.is_whole for x in told)):
        paragraphs.insert(0, f"{first_sentence(goal)}.".replace("?.", "?"))
    body = [text for text in paragraphs if not _says(subject, text, whole=True)][:_MOST_PARAGRAPHS]
    evidence = _evidence(d.candidate, style.body_width) if d.candidate else []
    return "\n\n".join(filter(None, [subject, _filled(body, style.body_width), *evidence]))


def _headline(goal: str, told: Sequence[LaneAccount], *, is_fallback: bool) -> str:
    """A goal that reports a fault, as an issue's title does, says nothing of what the change does."""
    if len(told) != 1:
        return goal
    sentence = first_sentence(goal)
    is_command = sentence.partition(" ")[0].lower() in VERBS
    if told[0].subject:
        return told[0].subject
    if is_fallback or (_SYMPTOM.search(sentence) and not is_command):
        return told[0].deed or goal
    return goal


def _paragraphs(description: LaneAccount, *, alone: bool) -> Sequence[str]:
    if alone or description.paragraphs or not description.subject:
        return description.paragraphs
    return [f"{first_sentence(description.subject)}."]


def _says(subject: str, text: str, *, whole: bool = False) -> bool:
    words = inert_words(text.rstrip(".") if whole else first_sentence(text))
    verb, _, rest = words.partition(" ")
    forms = (words, f"{imperative(verb) or verb} {rest}")
    return any(form.replace("`", "").lower() in subject.replace("`", "").lower() for form in forms)


def _goal(d: Delegation, lanes: Sequence[LaneState]) -> tuple[str, tuple[str, ...]]:
    """The plan's goal would overstate a commit of only some lanes, so it comes with ways to say which."""
    editing = [spec for spec in d.plan.lanes if not (spec.read_only or spec.optional)]
    taken = {lane.spec.name: lane.spec for lane in lanes}
    if not taken or all(spec.name in taken for spec in editing):
        return d.plan.goal, ()
    if len(taken) == 1 and (own := lanes[0].spec.goal):
        return own, ()
    return d.plan.goal, (
        f" ({', '.join(taken)})",
        f" ({sum(x.name in taken for x in editing)} of {len(editing)} parts)",
    )


def _evidence(candidate: Candidate, width: int) -> list[str]:
    """Only what a reader of the log should be warned of. That the gate passed it is in a trailer."""
    findings = candidate.judgement.findings if candidate.judgement else ()
    doubts = [f"- {first_sentence(each.message)[:300]}" for each in findings if each.level != "note"]
    doubts = list(dict.fromkeys(doubts))
    if len(doubts) > _MOST_FINDINGS:
        doubts[_MOST_FINDINGS:] = [f"- and {len(doubts) - _MOST_FINDINGS:,} more"]
    return [
        _filled([one_line(f"{_LEFT_OUT} {some(candidate.left_out)}.")], width) if candidate.left_out else "",
        f"{_FINDINGS}\n{_filled(doubts, width)}" if doubts else "",
    ]


def _filled(paragraphs: Iterable[str], width: int) -> str:
    text, after_item = "", False
    longest = _LONGEST_WORD if width == WIDTH else width - len("> - ")
    for paragraph in paragraphs:
        is_item = bool(re.match(r"[-*] |\d+\. ", paragraph))
        lines = textwrap.wrap(
            re.sub(rf"(\S{{{longest}}})(?=\S)", r"\1 ", inert_words(paragraph)),
            width - len("> "),
            subsequent_indent="  " if is_item else "",
            break_long_words=False,
            break_on_hyphens=False,
        )
        text += ("\n" if is_item and after_item else "\n\n") + inert_lines("\n".join(lines))
        after_item = is_item
    return text.lstrip("\n")


def redrafted(edited: str, old: str, new: str) -> str:
    """`edited`, which the user made from the draft `old`, brought up to the draft `new`.

    What the user wrote stays, and what they deleted stays out.
    """
    if old == new:
        return edited
    mine, was, now = (re.split(r"\n\s*\n", text.strip()) for text in (edited, old, new))
    (told, shown), (tells, shows) = _prose_and_evidence(was), _prose_and_evidence(now)
    at = None
    for _, i, j, k, m in SequenceMatcher(None, told, tells, autojunk=False).get_opcodes():
        for before, after in zip_longest(told[i:j], tells[k:m], fillvalue=""):
            if before and before in mine:
                mine[at := mine.index(before)] = after
            elif not before and at is not None:
                mine.insert(at := at + 1, after)
    if shown != shows:
        places = [n for n, text in enumerate(mine) if text in shown or text.startswith(_EVIDENCE)]
        drafted = {*"\n".join(shown).split("\n")}
        for n in places:
            mine[n] = "\n".join(row for row in mine[n].split("\n") if row not in drafted)
        if places:
            mine[places[0] : places[0]] = shows
        elif not shown and at is not None:
            mine[at + 1 : at + 1] = shows
    return "\n\n".join(filter(None, mine))


def _prose_and_evidence(paragraphs: Sequence[str]) -> tuple[list[str], list[str]]:
    evidence = [text for text in paragraphs if text.startswith(_EVIDENCE)]
    return [text for text in paragraphs if text not in evidence], evidence
