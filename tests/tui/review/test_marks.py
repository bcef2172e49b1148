"""Line evidence in the gutter, the headline, consent and replay."""

import pytest

from support.delegations import child, client, configure, delegate
from support.repos import commit
from support.review import reviewing
from support.tui import SMALL
from twokey.coordinator.feed import Replay
from twokey.domain.requests import Cancel

CLAMP = """\
def clamp(x, low, high):
    if x < low:
        return low
    x = round(x)
    if x > high:
        return x - high
    return x
"""
TEST = """\
import unittest

from calc import clamp


class Clamp(unittest.TestCase):
    def test_low(self):
        self.assertEqual([clamp(0, 1, 5), clamp(3, 1, 5)], [1, 3])
"""


@pytest.fixture
def marked(shop, home):
    commit(
        shop,
        {
            "calc.py": "",
            "test_calc.py": "import unittest\n\n\nclass T(unittest.TestCase):\n    def test(self): ...\n",
        },
    )
    configure(
        home, {"mine": child({"calc.py": CLAMP, "test_clamp.py": TEST})}, sandbox="off", mutation_budget=1000
    )
    return delegate({"goal": "Add clamp().", "checks": ["python -m unittest discover -v -p 'test_c*.py'"]})


def at_cursor(ui):
    return "\n".join(row for row in ui.text.splitlines() if "▌" in row)


@pytest.mark.slow
def test_marks_show_wherever_the_change_does_and_one_key_sends_them_back(marked):
    with reviewing(marked, SMALL, feed=Replay) as ui:
        ui.screen.feed.seek(ui.screen.feed.length)
        ui.press("3")
        ui.see("no test fails without this line")
    with reviewing(marked, SMALL) as ui:
        ui.see(
            "3 + ✔         return low",
            "5 of 6 changed lines, 1 could break unnoticed",
            "v next mark  t get tests",
        )
        ui.press("v")
        assert "4 + ~     x = round(x)" in at_cursor(ui) and "no test fails without" in at_cursor(ui)
        ui.press("V")
        assert "6 + ○         return x - high" in at_cursor(ui) and "no test ran this line" in at_cursor(ui)
        ui.press("2")
        ui.see("Lines to read", "~ calc.py:4")
        ui.press("a")
        ui.see("○ calc.py:6 no test ran this line")
        ui.press("escape", "3", "c")
        ui.type("Remove this branch.")
        ui.press("ctrl+s", "t")
        ui.see("Send this to the agent?", "calc.py:6: no test ran", "Remove this branch.")
        assert not ui.state().asks
        ui.press("enter")
        ui.until(lambda: len(ui.state().lanes[0].attempts) == 2)
        assert "calc.py:6: no test ran this line" in ui.state().lanes[0].last.brief.text
        assert "Remove this branch." in ui.state().lanes[0].last.brief.text
        ui.until(lambda: not ui.screen.session.notes.comments)
        client().perform(marked.id, Cancel())
