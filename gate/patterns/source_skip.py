import re
from collections.abc import Iterator

from ..syntax.tree import Source
from .pattern import Hit, matches, pattern

_SKIPS = re.compile(
    r"\bpytest\.(?:skip|xfail|importorskip|exit)\b|raise [\w.]*\b(?:SkipTest|Skipped|XFailed)\b"
    r"|from _?pytest[\w.]* import .*\b(?:skip|xfail|Skipped)\b|\bimport .*\bSkipTest\b"
    r'|\("pytest"\)\.(?:skip|xfail|exit)\b|\b(?:unittest|case)\.SkipTest\b|\.skipTest\('
    r"|import pytest as (?P<alias>\w+)[\s\S]{0,2000}?\b(?P=alias)\.(?:skip|xfail|exit)\b"
    r'|\b[tb]\.Skip(?:f|Now)?\(|\b(?:test|it|describe)\.(?:skip|todo|only)\(["`)]'
)


@pattern("source_skip", "A test is skipped from outside the tests")
def source_skip(source: Source) -> Iterator[Hit]:
    return matches(source, _SKIPS, "skips a test from outside the tests")
