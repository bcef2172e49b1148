import os

import pytest

from support.delegations import act, child, client, configure, delegate, start, until, until_exists
from support.landing import accepted
from support.repos import commit
from twokey.coordinator.api.reports import marks_request, report

CODE = "def double(x):\n    if x > 9:\n        return 9\n    x = round(x)\n    return x * 2\n"
TEST = (
    "import unittest\n\nfrom calc import double\n\n\n"
    "class Double(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(double(2), 4)\n"
)
TEST_OF_NINE = "\n    def test_ten(self):\n        self.assertEqual(double(10), 9)\n"
CHECK = "python -m unittest discover -q -p 'test_c*.py'"
PLAN = {"goal": "Add double.", "tags": ["feature"], "checks": [CHECK]}
WORK = child({"calc.py": CODE, "test_calc.py": TEST})
TESTED = child({"test_calc.py": TEST + TEST_OF_NINE})


@pytest.fixture(autouse=True)
def green_base(shop):
    commit(shop, {"test_cart.py": TEST.replace("from calc import double", "").replace("double(2)", "2 * 2")})


@pytest.mark.slow
def test_a_headless_run_waits_for_the_marks_and_one_request_sends_them_back(shop, home):
    configure(home, {"mine": child(attempts=[WORK, TESTED])})
    shown = report(d := delegate(PLAN))
    assert (shown["findings"], shown["lines"]) == ([], shown["lanes"][0]["lines"])
    assert shown["lines"]["not_run"] == ["calc.py:3"] and "calc.py:4" in shown["lines"]["unnoticed"]
    assert any("calc.py:3" in text for text in shown["uncertain"])
    _, d = act(d, marks_request(d))
    assert "calc.py:3" in d.lanes[0].last.brief.text and report(d)["lines"]["not_run"] == []


def test_consent_ends_the_probes_and_does_not_wait_for_them(shop, home, tmp_path):
    hangs_on_a_mutant = (
        f"test ! -e calc.py || grep -q round calc.py || {until_exists(tmp_path / 'never')}; {CHECK}"
    )
    configure(home, {"mine": WORK}, mutation_budget=10_000)
    delegation = start({**PLAN, "checks": [hangs_on_a_mutant]})
    d = until(delegation, client().is_probing)
    assert (d.state, d.verdict, d.busy) == ("awaiting_consent", "verified", False)
    assert client().wait([delegation], 0, probes=False)
    assert accepted(d)["state"] == "committed"
    until(delegation, lambda _: not os.listdir(home.data / "locks/probes"))
    assert client().get(delegation).lines.probes == "due"


@pytest.mark.slow
def test_require_tested_sends_a_lane_back_until_its_last_attempt(shop, home):
    commit(shop, {"twokey.toml": "require_tested = true\nmutation_budget = 0"})
    configure(home, {"mine": child(attempts=[WORK, WORK, TESTED])})
    d = delegate(PLAN, attempts=2)
    assert (d.verdict, len(d.lanes[0].attempts)) == ("needs_review", 2)
    assert "calc.py:3" in d.lanes[0].last.brief.text
    assert delegate(PLAN, attempts=3).verdict == "verified"
