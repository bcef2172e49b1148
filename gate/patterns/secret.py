"""Secrets in any text file. A finding names the sort of secret, never its value."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from ..facts import Facts
from ..rules.rule import Sign, rule
from ..syntax.change import decoded, is_docs
from ..syntax.languages import grammar_of
from ..syntax.tree import is_readable
from ..test_files.paths import is_test_path
from .pattern import Hit, not_before, signs
from .product import is_product_code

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
_KNOWN = {name: re.compile(shape) for name, shape in _SHAPES.items()}
_NAMED = re.compile(
    r"(?i)(?:secret|passw(?:or)?d|token|(?:api|access|private|secret)[-_]?key)[\"']?"
    r"(?:: *&?str(?:ing)?| string)?"
    r" *(?::=|[=:]) *(?:\(?\s{0,80}(?=[\"'`]))?"
    r"(?P<quote>[\"'`]?)(?P<value>[^\s\"'`]{12,200})(?P=quote)(?![^\s,;)}])"
)
_IN_ADDRESS = re.compile(r"://[\w.%-]{1,80}:(?P<value>[^\s/@\"']{8,200})@(?!localhost|127\.|[\w.]*example)")
_WORD = r"[A-Za-z\d][a-z\d]{0,11}"
_EXAMPLE = re.compile(r"(?i)example|dummy|placeholder|[-_](?:test|fake|mock)[-_]|abcdefgh|1234567|0{12}")
_MADE_UP = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|change.?me|your|redacted|x{5}|[*]{3}|\.\.\.|[<{(]|^[$%]|^test"
)


@rule("secret", "review", "The change holds what looks like a key, token or password", reads_files=True)
def secret(facts: Facts) -> Iterator[Sign]:
    files = facts.change.files.values()
    found = [(file, each) for file in files for each in _hits(file.path, file.new_content)]
    before = (each for file in files for each in _hits(file.change.old_path or file.path, file.old_content))
    return signs(not_before(found, before))


def _hits(path: str, content: bytes) -> Iterator[Hit]:
    text = decoded(content)
    secrets = list(_secrets(path, text))
    breaks = [match.start() for match in re.finditer("\n", text)] if secrets else []
    for offset, value, sort in secrets:
        line = bisect_right(breaks, offset) + 1
        yield Hit(range(line, line + 1), value, f"holds what looks like {sort}")


def _secrets(path: str, text: str) -> Iterator[tuple[int, str, str]]:
    for sort, shape in _KNOWN.items():
        for match in shape.finditer(text):
            is_example = _EXAMPLE.search(match[0]) and not is_product_code(path)
            if not (is_example or re.search(r"[xX]{8}|your", match[0])):
                yield match.start(), re.sub(r"\W", "", match[0]), sort
    # Tests and docs give such names to made-up values all the time.
    if is_test_path(path) or is_docs(path):
        return
    needs_quotes = is_readable(path) and grammar_of(path) != "bash"
    for match in (*_NAMED.finditer(text), *_IN_ADDRESS.finditer(text)):
        if _looks_random(match["value"]) and not (needs_quotes and match.groupdict().get("quote") == ""):
            yield match.start("value"), match["value"], "a password or key"


def _looks_random(value: str) -> bool:
    words = re.fullmatch(rf"{_WORD}(?:[-_./:]{_WORD})+|[A-Z\d]+(?:_[A-Z\d]+)+|\w+://.*", value)
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(mixed and not words and len(set(value)) >= 8 and not _MADE_UP.search(value))
