import pytest
from hypothesis import given
from hypothesis import strategies as st

from twokey.agents.builtin.folder import Folder, ToolError

METHOD = "class A:\n    def f(self):\n        if self.x:\n            return a + b\n        return 0\n"
GO = "func f() {\n\tif x {\n\t\treturn 1\n\t}\n}\n"


def edited(tmp_path, text, old, new, **options):
    (tmp_path / "file").write_bytes(text.encode())
    Folder.at(tmp_path).edit("file", old, new, **options)
    return (tmp_path / "file").read_bytes().decode()


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (METHOD, "return a+b", "return a - b", METHOD.replace("a + b", "a - b")),
        (METHOD, "a+b", "a - b", METHOD.replace("a + b", "a - b")),
        (
            METHOD,
            "if self.x:\n  return a + b\n",
            "if self.x:\n  if b:\n    return a\n",
            METHOD.replace("return a + b", "if b:\n                return a"),
        ),
        (
            GO,
            "    if x {\n        return 1\n    }",
            "    if x {\n        for y {\n            return 2\n        }\n    }",
            GO.replace("return 1", "for y {\n\t\t\treturn 2\n\t\t}"),
        ),
        ("a = 1  \r\n\r\nb = 2\r\n", "a = 1\nb = 2", "a = 3\nb = 4", "a = 3\r\nb = 4\r\n"),
        ("f(\n    a,\n    b\n)\nend\n", "f(a, b)", "f(a)", "f(a)\nend\n"),
        ("one\n\ttwo  = 2\nthree\n", "two = 2\n", "", "one\nthree\n"),
    ],
)
def test_an_edit_that_differs_only_in_whitespace_is_made_in_the_files_own_style(
    tmp_path, text, old, new, expected
):
    assert edited(tmp_path, text, old, new) == expected


@pytest.mark.parametrize(
    ("text", "old", "words"),
    [
        ("x  = 1\nx =  1\n", "x = 1", "2 times"),
        ("max  = 10\n", "x = 1", "is not in"),
        (METHOD, "if self.x:\n    return a + b\n    return 0", "is not in"),
        (METHOD, " \n\t", "is not in"),
    ],
)
def test_a_match_that_is_doubtful_is_refused(tmp_path, text, old, words):
    with pytest.raises(ToolError, match=words):
        edited(tmp_path, text, old, "y")


def test_all_replaces_each_loose_match(tmp_path):
    assert edited(tmp_path, "x  = 1\n\tx =  1\n", "x = 1", "x = 2", everywhere=True) == "x = 2\n\tx = 2\n"


@given(st.lists(st.integers(0, 3), min_size=1, max_size=6), *[st.sampled_from(["  ", "    ", "\t"])] * 2)
def test_the_indentation_of_a_quotation_never_reaches_the_file(tmp_path, depths, ours, theirs):
    def code(step, word, gap):
        return "".join(f"{step * depth}{word}{gap}({n})\n" for n, depth in enumerate(depths))

    assert edited(tmp_path, code(ours, "old", ""), code(theirs, "old", " "), code(theirs, "new", "")) == code(
        ours, "new", ""
    )
