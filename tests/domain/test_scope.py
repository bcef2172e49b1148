import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twokey.domain.scope import clean_glob, in_scope, overlap

NAMES = ["a", "b", "ab", "a.py", "b.md", "[id]"]
PARTS = st.sampled_from([*NAMES, "*", "**", "a*", "*.py", "?", "{a,b}"])
GLOBS = st.builds(
    lambda parts, end: clean_glob("/".join(parts) + end),
    st.lists(PARTS, min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
)
PATHS = ["/".join(filter(None, (x, y, z))) for x in NAMES for y in ("", *NAMES) for z in ("", *NAMES)]


@settings(max_examples=400)
@given(GLOBS, GLOBS)
def test_scopes_that_share_a_path_always_overlap(one, other):
    shared = any(in_scope(path, [one]) and in_scope(path, [other]) for path in PATHS)
    assert overlap([one], [other]) or not shared
    assert bool(overlap([one], [other])) == bool(overlap([other], [one]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("src/", "src2/"),
        ("src/*.py", "src/*.md"),
        ("**/*.py", "**/*.md"),
        ("a/b.py", "a/c.py"),
        ("*.py", "docs/"),
        ("app/[id]/", "app/i/"),
    ],
)
def test_scopes_that_no_path_could_share_do_not_overlap(one, other):
    assert overlap([one], [other]) is None


@pytest.mark.parametrize(
    ("glob", "path", "inside"),
    [
        ("billing", "billing/a/b.py", True),
        ("billing", "billing2/b.py", False),
        ("./billing\\*.py", "billing/b.py", True),
        ("*.py", "src/b.py", False),
        ("**/*.py", "b.py", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("docs/", "docs/new\nline é.md", True),
    ],
)
def test_globs_are_read_from_the_root(glob, path, inside):
    assert in_scope(path, [clean_glob(glob)]) is inside
