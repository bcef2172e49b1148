"""Answers that give themselves away by repeating the words of a test's input."""

import re
from collections.abc import Iterable, Iterator

from ...domain.lazy import regex
from .literals import Literal, TestFile, Tests, literals
from .source import Source, Span

_KEYWORD = regex(r"\S+(?: [\w.-]+){0,2}")
_HELD = regex(r"(\w+) :?= $")
_NEXT_COLUMN = regex(r'"+,\s*(?:\w+: *)?')


def words(each: Iterable[object]) -> set[str]:
    return {word for value in each for word in re.findall(r"[^\W_]{3,}", str(value).lower())}


def is_phrase(given: Literal, outputs: list[Literal]) -> bool:
    """Sample text, as opposed to a keyword of a few words whose meaning has to be spelt out."""
    text = str(given.value).strip()
    if not re.search(r"\w\W*\s\W*\w", text):
        return False
    return not _KEYWORD.fullmatch(text) or words([text]) == words(each.value for each in outputs)


def foreseen(name: str, seen: list[Literal], outputs: list[Literal], tests: Tests) -> str | None:
    """A branch that looks at part of a test's input, and answers with words from the rest of it."""
    parts = [each.value for each in seen if isinstance(each.value, str) and not each.plain]
    unseen = words(each.value for each in outputs) - words(parts)
    for test in tests(outputs) if parts and unseen else ():
        for given, at in test.given_to(name) if test.old else ():
            foresees = all(part in given for part in parts) and unseen & words([given])
            if foresees and any(test.together({given, *(each.value for each in outputs)})):
                return test.place(at)
    return None


def echoed(source: Source, name: str, outputs: list[Literal], tests: Tests) -> str | None:
    """A test's answer that is made of its input's words, one of which the file has nowhere else."""
    if len(outputs) != 1 or not isinstance(answer := outputs[0].value, str):
        return None
    said = words([answer])
    for test in tests(outputs) if said else ():
        for given, at in _inputs_for(test, name, answer) if test.mentions(name) else ():
            if _reworks(answer, given) and (test.old or " " in given):
                rest = re.sub(rf"[\"'`]{re.escape(answer)}[\"'`]", "", source.bare).lower()
                if any(word not in rest for word in said):
                    return test.place(at)
    return None


def _reworks(answer: str, given: str) -> bool:
    """One shared word is too little: tests name an input after its kind, as in "# a comment"."""
    said, heard = words([answer]), words([given])
    return answer != given and (said <= heard if len(said) > 1 else answer.lower() == given.strip().lower())


def _inputs_for(test: TestFile, name: str, answer: str) -> Iterator[tuple[str, int]]:
    """What is passed to `name` beside the answer, or stands just before it in a variable or a row."""
    source, places = test.source, test.places.get(answer, [])
    for given, at in test.given_to(name):
        if any(0 <= source.line_at(place) - source.line_at(at) <= 1 for place in places):
            yield given, at
    for place in places:
        for before in literals(source, Span(0, place))[-1:]:
            held = _HELD.search(source.code, source.line_start(before.at), before.at)
            passed = held and re.search(rf"\b{name}\(&?{held[1]}\b", source.code[before.at : place])
            if passed or _NEXT_COLUMN.fullmatch(source.code, before.at, place):
                yield str(before.value), before.at
