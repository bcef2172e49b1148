from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.text import Text

from twokey.domain.hunks import FilePatch
from twokey.tui.review.colour import Syntax, changed_words, shown
from twokey.tui.review.wrapping import wrap_code


def patch_of(*lines):
    return FilePatch(b"a.py", b"a.py", "\n".join(["@@ -10,9 +10,9 @@", *lines, ""]).encode())


def test_the_changed_words_are_found_against_the_most_alike_line():
    patch = patch_of("-total = round(price, 2)", "+# why", "+total = round(price, 4)")
    marked = [[shown(patch, n)[a:b] for a, b in changed_words(patch, n)] for n in (1, 2, 3)]
    assert marked == [["2"], [], ["4"]]


def test_a_hunk_that_starts_within_a_docstring_is_coloured_as_its_file_would_be():
    syntax = Syntax(patch_of(" if this is prose", ' """', "-import os", "+return 1"))
    roles = [{role for _, _, role in syntax.spans(n)} for n in (1, 3, 4)]
    assert roles == [{"string"}, {"keyword"}, {"keyword", "number"}]


@given(st.text(" a(,界é\u0301🙂", max_size=120), st.integers(4, 40))
def test_wrapping_hides_nothing(line, width):
    pieces = [piece.plain for piece in wrap_code(Text(line), width)]
    assert "".join(pieces).replace(" ", "") == line.replace(" ", "")
    assert all(cell_len(piece) <= width for piece in pieces)
