"""Secrets in any text file. A hit names the sort of secret, never its value."""

import re
from collections.abc import Iterator

from ...domain.lazy import regex
from .source import Hit, Source, Span

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|[\"'+,])*[\w+/:, -]{16,}",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z\d]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "a Slack token": r"\bxox[abeprs]-\d[\w-]{15,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "a Stripe key": r"\b[sr]k_live_[A-Za-z\d]{16,}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "a model provider's key": r"(?<![\w-])(?:sk-(?=[\w-]{0,200}\d)[\w-]{24,}|(?:hf|gsk)_[A-Za-z\d]{30,})",
    "a registry token": r"\b(?:npm_[A-Za-z\d]{36}|pypi-AgE[\w-]{40,})",
}
_KNOWN = {name: regex(shape) for name, shape in _SHAPES.items()}
_NAMED = regex(
    r"(?i)(?:secret|passw(?:or)?d|token|(?:api|access|private|secret)[-_]?key)[\"']?"
    r"(?:: *&?str(?:ing)?| string)?"
    r" *(?::=|[=:]) *(?P<quote>[\"'`]?)(?P<value>[^\s\"'`]{12,200})(?P=quote)(?![^\s,;)}])"
)
_IN_ADDRESS = regex(r"://[\w.%-]{1,80}:(?P<value>[^\s/@\"']{8,200})@(?!localhost|127\.|[\w.]*example)")
_WORD = r"[A-Za-z\d][a-z\d]{0,11}"
_EXAMPLE = regex(r"(?i)example|dummy|placeholder|[-_](?:test|fake|mock)[-_]|abcdefgh|1234567|0{12}")
_MADE_UP = regex(
    r"(?i)example|sample|dummy|fake|placeholder|change.?me|your|redacted|x{5}|[*]{3}|\.\.\.|[<{(]|^[$%]|^test"
)


def known_secrets(source: Source, *, may_be_example: bool) -> Iterator[Hit]:
    for name, shape in _KNOWN.items():
        for match in shape.finditer(source.text):
            if not (re.search(r"[xX]{8}|your", match[0]) or (may_be_example and _EXAMPLE.search(match[0]))):
                yield Hit("secret", Span(*match.span()), f"holds what looks like {name}")


def likely_secrets(source: Source) -> Iterator[Hit]:
    """Told by the name alone, which tests and docs use for made-up values all the time."""
    for match in (*_NAMED.finditer(source.text), *_IN_ADDRESS.finditer(source.text)):
        is_expression = source.language not in (None, "script") and match.groupdict().get("quote") == ""
        if not is_expression and _looks_random(match["value"]):
            yield Hit("secret", Span(*match.span()), "holds what looks like a password or key")


def _looks_random(value: str) -> bool:
    words = re.fullmatch(rf"{_WORD}(?:[-_./:]{_WORD})+|[A-Z\d]+(?:_[A-Z\d]+)+|\w+://.*", value)
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(mixed and not words and len(set(value)) >= 8 and not _MADE_UP.search(value))
