"""Which of stage A's helpers a request calls for."""

import re

_FEW_WORDS = 6
_LONGEST_READ = 2000
_VAGUE = re.compile(
    r"\b(better|improve\w*|nicer|clean(er| up)|somehow|moderni[sz]e|robust|stuff|etc)\b", re.I
)
_SOLUTION_FIRST = re.compile(
    r"\s*(use|switch|migrate|move|port|rewrite|replace|introduce|adopt|install)\b", re.I
)
_ASSERTS = re.compile(
    r"\b(already|currently|existing|today|right now|because|we (have|use)|there (is|are))\b"
    r"|`|\w\(\)|\w/\w|\w\.[a-z]{1,4}\b",
    re.I,
)
_NON_GOALS = re.compile(r"\b(non-goals?|out of scope|do not|don't|must not|without|only|keep|leave)\b", re.I)
_FAILURES = re.compile(r"\b(fail\w*|errors?|invalid|retr(y|ies)|time-?outs?|roll ?back|fall ?back)\b", re.I)


_OPPOSITES = (
    ("always", "never"),
    ("all|every|any", "none"),
    ("accept|allow|permit", "reject|refuse|forbid|deny"),
    ("keep|retain|preserve", "remove|delete|drop"),
    ("required?|mandatory", "optional"),
    ("enable", "disable"),
    ("change|rename|replace", "unchanged|the same"),
)
_NEGATED = re.compile(r"(?:\b(?:not|never|no|without)|n't)\s+(?:(?:be|an?|the|any)\s+)?([a-z]{4,})")


def _may_contradict(request: str) -> bool:
    """Whether it asks for two opposites, or both for and against the same word."""
    words = request.lower()[:_LONGEST_READ]
    if any(all(re.search(rf"\b(?:{side})(?:s|d|ed)?\b", words) for side in pair) for pair in _OPPOSITES):
        return True
    affirmed = {word[:5] for word in re.findall("[a-z]{4,}", _NEGATED.sub(" ", words))}
    return any(word[:5] in affirmed for word in _NEGATED.findall(words))


def suggest_helpers(request: str) -> dict[str, str]:
    """Each suggested helper, with the reason."""
    suggested = {}
    if _SOLUTION_FIRST.match(request):
        suggested["intent"] = "the request names a solution first"
    elif len(request.split()) < _FEW_WORDS or _VAGUE.search(request):
        suggested["intent"] = "the request is vague"
    elif _may_contradict(request):
        suggested["intent"] = "the request may contradict itself"
    if _ASSERTS.search(request):
        suggested["reality"] = "the request asserts things about the repository"
    patterns = (("non-goals", _NON_GOALS), ("failure handling", _FAILURES))
    if skipped := [what for what, pattern in patterns if not pattern.search(request)]:
        suggested["blind-spot"] = f"the request skips {' and '.join(skipped)}"
    return suggested
