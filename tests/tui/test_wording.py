import ast
import re
from pathlib import Path

import pytest

import twokey.coordinator
from twokey.tui.wording import in_keys

COORDINATOR = Path(twokey.coordinator.__file__).parent
ANSWERING = ("runner/*.py", "landing/*.py", "review/*.py", "attach.py", "planning/handlers.py")
NO_KEY = re.compile(r"`twokey accept \w+ --(push|pr)`")
"""Publishing what has landed already is only a command."""
COMMAND_LINE = re.compile(r"`twokey [a-z]|(?<=[a-z,] )--[a-z]+")


def sentences(path):
    tree = ast.parse(path.read_text())
    formatted = [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
    parts = {id(part) for node in formatted for part in ast.walk(node)}
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in formatted:
        yield "".join(part.value if isinstance(part, ast.Constant) else "ab12" for part in node.values)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value if id(node) not in parts | docstrings else ""


def test_no_answer_of_a_runner_names_a_command_or_a_flag_on_screen():
    said = [text for name in ANSWERING for path in COORDINATOR.glob(name) for text in sentences(path)]
    assert sum(bool(COMMAND_LINE.search(text)) for text in said) > 20
    shown = [NO_KEY.sub("", in_keys(text)) for text in said]
    assert [text for text in shown if COMMAND_LINE.search(text)] == []


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Discarded. `twokey resume 0a1b` brings it back.", "Discarded. r on the board brings it back."),
        ("Take what is ready with --lane a --lane b.1.", "Take what is ready with L in the review."),
        ("`git push --branch x` failed.", "`git push --branch x` failed."),
    ],
)
def test_a_command_becomes_its_key_and_a_quotation_stays(said, shown):
    assert in_keys(said) == shown
