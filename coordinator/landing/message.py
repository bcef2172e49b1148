"""The commit message: a subject in the repository's style, a body that says why, and the trailers."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from posixpath import commonpath, splitext

from ...domain.candidate import Candidate
from ...domain.delegation import Delegation
from ...domain.lane import Attempt, LaneState
from ...domain.text import one_line, some, visible
from ...workspace.commits import recent_subjects
from ...workspace.repo import Repo

WIDTH = 72
_MOST_ITEMS = 10
_TYPES = {
    "bugfix": "fix",
    "feature": "feat",
    "refactor": "refactor",
    "docs": "docs",
    "tests": "test",
    "performance": "perf",
    "ci": "ci",
    "build": "build",
}
_CONVENTIONAL = re.compile(
    r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\((?P<scope>[^)]*)\))?!?: "
)
_AREA = re.compile(r"[\w./-]+: |\[[\w./-]+\] ")
_TRAILER = re.compile(r"[A-Za-z][\w-]*: \S")
_LEFT_OUT, _CHECKED, _FINDINGS = _EVIDENCE = (
    "Taken in part or left out:",
    "Checked:",
    "Accepted with these findings:",
)
_ENCLOSED = re.compile(r"\([^()]*\)|\[[^][]*\]|`[^`]*`|\"[^\"]*\"")
_OUR_TRAILER = re.compile(
    r"^(?=\s*(?:implemented-by|verified-by|reviewed-findings|gate-overridden|twokey-id|patched-by-parent)\s*:)",
    re.IGNORECASE | re.MULTILINE,
)


def draft_message(d: Delegation, repo: Repo) -> str:
    """The part of the message that the user may edit."""
    lanes = [d.lane(name) for name in d.candidate.lanes] if d.candidate else list(d.required)
    goal, parts = _goal(d, lanes)
    tags = [tag for lane in lanes for tag in d.plan.tags_of(lane.spec)]
    paths = [file.path for file in d.candidate.files] if d.candidate else []
    subject = subject_for(goal, tags, paths, recent_subjects(repo, d.proposal.head), parts)
    said = one_line(goal).rstrip(".").lower() in subject.lower()
    paragraphs = [
        subject,
        "" if said else _prose(goal),
        _prose(d.plan.background),
        _what_was_done(lanes),
        _section(
            "Deviations from the plan:", (x for lane in lanes if lane.claim for x in lane.claim.deviations)
        ),
        *(_evidence(d.candidate) if d.candidate else ()),
    ]
    return "\n\n".join(filter(None, paragraphs))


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


def subject_for(
    goal: str, tags: Sequence[str], paths: Sequence[str], history: Sequence[str], endings: Sequence[str] = ()
) -> str:
    """The goal's first sentence, with the prefix, case and full stop that most of `history` has.

    It ends in the first of `endings` that fits, or else is shortened for the shortest.
    """
    history = [each for each in history if not each.startswith(("Revert ", "Merge ", "fixup! "))]
    text = re.split(r"(?<!\b\w)(?<!\betc)[.!?](?:\s|$)", one_line(goal.strip().split("\n")[0]))[0] or "Change"
    if _CONVENTIONAL.match(text):
        return _ended(text, WIDTH, endings)
    prefix = _prefix(tags, paths, history)
    bare = [
        each[found.end() :] if (found := _CONVENTIONAL.match(each) or _AREA.match(each)) else each
        for each in history
    ]
    stop = "." if _mostly(each.endswith(".") for each in bare) else ""
    # A first word such as `total()` or `HTTP` is a name, and keeps its case.
    if re.match(r"[^\W\d_][^\W\dA-Z_]*(?:[ ,]|$)", text):
        first = text[0].lower() if _mostly(each[:1].islower() for each in bare) else text[0].upper()
        text = first + text[1:]
    return prefix + _ended(text.rstrip("."), WIDTH - len(prefix) - len(stop), endings) + stop


def _prefix(tags: Sequence[str], paths: Sequence[str], history: Sequence[str]) -> str:
    sources = [path for path in paths if not re.match(r"(tests?|docs?)/", path)] or paths
    shared = commonpath([splitext(path)[0] for path in sources] or [""]).split("/")
    places = [one_line(place, 24) for place in shared if place not in ("", "src", "lib", "packages")]
    typed = [_CONVENTIONAL.match(each) for each in history]
    if _mostly(map(bool, typed)):
        kind = next((_TYPES[tag] for tag in _TYPES if tag in tags), "feat")
        scopes = Counter(found["scope"] for found in typed if found)
        scope = max((place for place in places if place in scopes), key=scopes.__getitem__, default=None)
        return f"{kind}({scope}): " if scope else f"{kind}: "
    areas = [found[0] for each in history if (found := _AREA.match(each))]
    if not places or len(areas) * 2 <= len(history):
        return ""
    form = "[{}] " if _mostly(area.startswith("[") for area in areas) else "{}: "
    return next(
        (form.format(place) for place in places if form.format(place) in areas), form.format(places[0])
    )


def _mostly(votes: Iterable[bool]) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0


def _ended(text: str, width: int, endings: Sequence[str]) -> str:
    fitting = (each for each in endings if len(text + each) <= width)
    ending = next(fitting, min(endings, key=len, default=""))
    return _shorten(text, width - len(ending)) + ending


def _shorten(text: str, width: int) -> str:
    """Cut at a clause where there is one, else at a word. The body then gives the whole goal."""
    if len(text) <= width:
        return text
    # Nothing in brackets or quotes is a place to cut.
    solid = _ENCLOSED.sub(lambda found: found[0].replace(" ", "_"), text)
    breaks = [
        found.start() for found in re.finditer(r"[,;:] | (?:so that|because|and|when|which|by) | \(", solid)
    ]
    if end := max((at for at in breaks if width // 3 <= at <= width), default=0):
        return text[:end].rstrip(",;:")
    return text[: len(solid[: width - 1].rsplit(" ", 1)[0])] + "…"


def _what_was_done(lanes: Sequence[LaneState]) -> str:
    done = [(lane.spec.name, lane.claim.summary) for lane in lanes if lane.claim and lane.claim.summary]
    if len(lanes) == 1 and done:
        return _prose(done[0][1])
    return _section("", (f"{name}: {summary}" for name, summary in done))


def _evidence(candidate: Candidate) -> list[str]:
    judgement = candidate.judgement
    findings = judgement.findings if judgement else ()
    return [
        _prose(f"{_LEFT_OUT} {some(candidate.left_out)}.") if candidate.left_out else "",
        _section(_CHECKED, judgement.verified if judgement else ()),
        _section(
            _FINDINGS,
            (finding.message.strip().split("\n")[0] for finding in findings if finding.level != "note"),
        ),
    ]


def _prose(text: str) -> str:
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )", text.strip())[:_MOST_ITEMS]
    return "\n\n".join(_fill(one_line(paragraph, 1200)) for paragraph in paragraphs)


def _section(title: str, items: Iterable[str]) -> str:
    lines = list(dict.fromkeys(one_line(item, 300) for item in items))
    if len(lines) > _MOST_ITEMS:
        lines[_MOST_ITEMS:] = [f"and {len(lines) - _MOST_ITEMS:,} more"]
    return "\n".join(filter(None, [title, *(_fill(f"- {line}", "  ") for line in lines)])) if lines else ""


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def trailers_for(d: Delegation, candidate: Candidate, override: str | None) -> list[tuple[str, str]]:
    credits = dict.fromkeys(attempt.credit for name in candidate.lanes for attempt in _behind(d.lane(name)))
    patched = [("Patched-by-parent", some(candidate.patched, 20))] if candidate.patched else []
    return [
        *(("Implemented-by", credit) for credit in credits),
        _verdict_trailer(candidate, override),
        ("Twokey-Id", d.id),
        *patched,
    ]


def _behind(lane: LaneState) -> Sequence[Attempt]:
    """The attempts whose work is in the lane: the last that started from the base, and those since."""
    fresh = (number for number, attempt in enumerate(lane.attempts) if attempt.start is None)
    return lane.attempts[max(fresh, default=0) :]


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
