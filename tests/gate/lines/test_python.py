"""Line evidence for Python, from real runs."""

import pytest

from support.judging import Counter, Project, kinds
from support.lines import PYTEST, PYTHON, PYTHON_BEFORE, UNITTEST, expected, judged, marks, probed
from twokey.gate.lines import probes
from twokey.gate.lines.evidence import NO_EFFECT

DISCOVER = "python -m unittest discover -s tests"
SCRIPT = "from calc import clamp\nassert clamp(-1, 0, 9) == 0\nassert clamp(5, 0, 9) == 5\n"
SPAWNING = f"""import subprocess, sys

def test_program():
    subprocess.run([sys.executable, "-c", {SCRIPT!r}], check=True)
"""
slow = pytest.mark.slow


def calc(tmp_path, *checks, before=PYTHON_BEFORE, tests=UNITTEST, **criteria):
    return Project(tmp_path, {"calc.py": before, "tests/test_calc.py": tests}, *checks, **criteria)


def holding(*assertions):
    body = "".join(f"\n    def test_{n}(self):\n        {each}\n" for n, each in enumerate(assertions))
    return f"import unittest\nfrom calc import *\n\nclass Calc(unittest.TestCase):{body}"


@pytest.mark.parametrize(
    ("check", "tests"),
    [
        (DISCOVER, UNITTEST),
        pytest.param("python -m pytest -W error", PYTEST, marks=slow),
        pytest.param("python -m pytest -p xdist.plugin -n 1", PYTEST, marks=slow),
        pytest.param(
            "python -m coverage run -m pytest && python -m coverage report --fail-under=80",
            PYTEST,
            marks=slow,
        ),
        pytest.param("python -m pytest", SPAWNING, marks=slow),
        pytest.param("PYTHONPATH=. python tests/test_calc.py", SCRIPT, marks=slow),
    ],
    ids=["unittest", "pytest", "xdist", "coverage", "subprocess", "script"],
)
def test_a_line_that_no_test_runs_and_one_that_none_would_miss_are_marked(tmp_path, check, tests):
    project = calc(tmp_path, check, tests=tests)
    judgement = judged(project, {"calc.py": PYTHON})
    assert (judgement.verdict, marks(judgement.lines)) == ("verified", expected(PYTHON, "not_run"))
    lines = probed(project, judgement)
    assert lines.report() == {
        "changed": 5,
        "run": 4,
        "not_run": ["calc.py:10"],
        "unnoticed": ["calc.py:8"],
        "not_measured": [],
    }
    assert lines.statuses("calc.py")[7] == "noticed"


@pytest.mark.parametrize("check", ["true", "python -E -m unittest discover -s tests"])
def test_what_was_not_watched_is_not_measured(tmp_path, check):
    judgement = judged(calc(tmp_path, check), {"calc.py": PYTHON, "web/app.rb": "puts 1\n"})
    report = judgement.lines.report()
    assert (report["run"], report["not_run"], report["not_measured"]) == (0, [], ["calc.py", "web/app.rb"])


def test_a_feature_with_no_test_says_so_and_asks_for_review_only_where_that_is_required(tmp_path):
    project, change = calc(tmp_path, DISCOVER, before=PYTHON), {"more.py": "def f():\n    return 1\n"}
    judgement = judged(project, change)
    assert judgement.verdict == "verified"
    assert {NO_EFFECT, "No test ran more.py:2"} <= set(judgement.uncertain)
    judgement = judged(project, change, require_tested=True)
    assert (judgement.verdict, kinds(judgement)) == ("needs_review", {"untested_lines"})


def test_a_value_that_was_slipped_in_can_be_put_back_unless_the_change_is_a_refactor(tmp_path):
    project = calc(tmp_path, DISCOVER, before="WAIT = 30\n", tests=holding("assert WAIT"))
    change = {"calc.py": "WAIT = 60\n", "tests/test_more.py": holding("assert WAIT > 0")}
    assert marks(probed(project, judged(project, change))) == {1: "revertible"}
    assert not probes.wants_probes(judged(project, change, tags=("refactor",)), 3)


def test_a_change_that_no_test_needs_says_so_once_instead_of_marking_every_line(tmp_path):
    before = "def wait():\n    return 30\n"
    project = calc(tmp_path, DISCOVER, before=before, tests=holding("assert wait() < 61"))
    lines = probed(project, judged(project, {"calc.py": before.replace("30", "60")}))
    assert lines.summary == "tests ran 1 of 1 changed line, but none fails without the change"
    assert (lines.marks, lines.feedback()) == ([], "No test fails without your change. Add one that does.")


@pytest.mark.parametrize(("test", "marked"), [("assert total([]) == 0", {}), ("total([])", {3: "removable"})])
def test_a_shortcut_is_marked_only_if_no_test_looks_at_what_it_returns(tmp_path, test, marked):
    before = "def total(prices):\n    return sum(prices)\n"
    project = calc(tmp_path, DISCOVER, before=before, tests=holding(f"{test}; assert total([1]) == 1"))
    change = {"calc.py": before.replace(":\n", ":\n    if not prices:\n        return 0\n")}
    assert marks(probed(project, judged(project, change))) == marked


def test_a_test_that_pins_nothing_leaves_its_line_breakable(tmp_path):
    project = calc(tmp_path, DISCOVER, before="", tests=holding("assert tax(10) >= 0"))
    code = "def tax(x):\n    due = x * 2  # breakable\n    return due\n"
    assert marks(probed(project, judged(project, {"calc.py": code}))) == expected(code)


@slow
def test_probes_run_only_the_covering_tests_and_none_of_the_linters(tmp_path):
    (tmp_path / "other").mkdir()
    linter, other = Counter(tmp_path), Counter(tmp_path / "other")
    tests = f"{PYTEST}\n\ndef test_other():\n    __import__('os').system('{other.tick}')\n"
    project = calc(tmp_path, f"{linter.tick} && python -m pytest", tests=tests)
    judgement = judged(project, {"calc.py": PYTHON})
    before = len(linter), len(other)
    assert marks(probed(project, judgement)) == expected(PYTHON)
    assert (len(linter), len(other)) == (before[0] + 1, before[1])


@slow
def test_a_failure_that_was_there_before_neither_hides_nor_makes_a_mark(tmp_path):
    tests = PYTEST.replace(
        "def test_low", "def test_known():\n    assert clamp(-1, 0, 9) == 7\n\n\ndef test_low"
    )
    project = calc(tmp_path, "python -m pytest", tests=tests, known_failures=("test_known",))
    assert marks(probed(project, judged(project, {"calc.py": PYTHON}))) == expected(PYTHON)


ENDLESS = "def down(n):\n    while n:\n        n -= 1\n    return n\n"


@slow
def test_a_mutant_that_never_ends_is_cut_off_and_gets_no_mark(tmp_path):
    project = calc(tmp_path, DISCOVER, before="", tests=holding("assert down(3) == 0"))
    assert probed(project, judged(project, {"calc.py": ENDLESS})).statuses("calc.py")[3] == "run"


def test_probes_end_with_their_budget_and_say_what_they_did_not_reach(tmp_path, monkeypatch):
    project = calc(tmp_path, DISCOVER, before="", tests=holding("assert down(3) == 0"))
    judgement = judged(project, {"calc.py": ENDLESS})
    monkeypatch.setattr(probes, "LEAST_BUDGET_S", 1.5)
    lines = probed(project, judgement, budget=0.01)
    assert lines.statuses("calc.py")[3] == "unprobed"
    assert "The probes have not reached 3 changed lines that ran" in lines.uncertain()


@slow
def test_only_the_slipped_in_row_of_a_table_is_marked(tmp_path):
    table = 'RATES = {\n    "a": 1,\n    "b": 2,\n    "c": 3,\n    "d": 4,\n}\n'
    project = calc(tmp_path, DISCOVER, before=table, tests=holding("assert RATES['a'] + RATES['d'] == 13"))
    change = {"calc.py": table.replace("1", "5").replace("2", "6").replace("4", "8")}
    assert marks(probed(project, judged(project, change))) == {3: "revertible"}
