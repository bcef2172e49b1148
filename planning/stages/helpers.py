"""Which of stage A's helpers a request calls for."""

import re

_FEW_WORDS = 6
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


def suggest_helpers(request: str) -> dict[str, str]:
    """Each suggested helper, with the reason."""
    suggested = {}
    if _SOLUTION_FIRST.match(request):
        suggested["intent"] = "the request names a solution first"
    elif len(request.split()) < _FEW_WORDS or _VAGUE.search(request):
        suggested["intent"] = "the request is vague"
    if _ASSERTS.search(request):
        suggested["reality"] = "the request asserts things about the repository"
    patterns = (("non-goals", _NON_GOALS), ("failure handling", _FAILURES))
    if skipped := [what for what, pattern in patterns if not pattern.search(request)]:
        suggested["blind-spot"] = f"the request skips {' and '.join(skipped)}"
    return suggested
