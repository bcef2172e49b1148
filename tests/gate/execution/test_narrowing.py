"""Each further step runs only what can change its answer, and no answer changes for that."""

import pytest

from support.changes import GO, GO_HEAD, JAVASCRIPT, PY_BUG, PY_FIX
from support.judging import Counter, Project, outcome, quick_project, said, told, use_runners
from twokey.gate.wording import REPORTS_FAILURES

UNIT = "python -m unittest"
FIX = {"calc.py": PY_FIX}


def unit(**bodies):
    methods = "".join(f"\n    def test_{name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import os\nimport unittest\n\nimport calc\n\n\nclass Case(unittest.TestCase):{methods}"


EVEN, ODD = "self.assertEqual(calc.half(4), 2)", "self.assertEqual(calc.half(3), 1.5)"
FILES = {"calc.py": PY_BUG, "test_calc.py": unit(even=EVEN), "test_rest.py": unit(a=EVEN, b=EVEN, c=EVEN)}
WITH_TEST = FIX | {"test_calc.py": unit(even=EVEN, odd=ODD)}


def ran(judgement):
    """How many tests each step ran."""
    return [(run.step, run.tests_passed + len(run.failing)) for run in judgement.runs if run.step != "base"]


@pytest.fixture
def side_by_side(monkeypatch):
    monkeypatch.setattr("twokey.gate.execution.crossing._WORTH_OVERLAPPING_S", 0)


@pytest.mark.parametrize("check", [UNIT, pytest.param("python -m pytest", marks=pytest.mark.slow)])
def test_a_fix_with_a_test_runs_the_suite_once(tmp_path, side_by_side, check):
    judgement = Project(tmp_path, FILES, check).judge(WITH_TEST)
    assert outcome(judgement) == ("verified",), told(judgement)
    assert ran(judgement) == [("check", 5), ("new_tests", 1), ("planted", 1), ("old_tests", 1)]
    assert "1 test fails without this change: test_calc.py::Case::test_odd" in judgement.verified


@pytest.mark.runners
@pytest.mark.parametrize("sample", JAVASCRIPT[2:], ids=lambda sample: sample.name)
def test_so_it_does_in_javascript(tmp_path, tmp_path_factory, monkeypatch, side_by_side, sample):
    use_runners(monkeypatch, tmp_path_factory, sample.needs)
    path = "test/calc.test.js"
    head, even, _, end = sample.files[path].rsplit("\n", 4)[:4]
    old = "\n".join([head, even, end, ""])
    project = Project(tmp_path, sample.files | {path: old, "test/rest.test.js": old}, sample.check)
    judgement = project.judge(sample.fix | {path: sample.files[path]})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert ran(judgement)[1:] == [("new_tests", 1), ("planted", 2), ("old_tests", 1)], told(judgement)
    assert judgement.newly_passing == (f"{path}::half::odd",) and REPORTS_FAILURES in judgement.verified


@pytest.mark.runners
def test_so_it_does_in_go(tmp_path, tmp_path_factory, monkeypatch, side_by_side):
    use_runners(monkeypatch, tmp_path_factory, "go")
    files = GO.files | {"calc_test.go": GO_HEAD, "rest_test.go": GO_HEAD.replace("TestEven", "TestRest")}
    judgement = Project(tmp_path, files, GO.check).judge(GO.fix | {"calc_test.go": GO.files["calc_test.go"]})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert ran(judgement) == [("check", 4), ("new_tests", 2), ("planted", 3), ("old_tests", 1)]
    assert "(cached)" not in told(judgement)


def test_a_shared_helper_brings_back_the_whole_suite(tmp_path):
    files = FILES | {"test_rest.py": "import test_calc\n" + FILES["test_rest.py"]}
    assert ("old_tests", 4) in ran(Project(tmp_path, files, UNIT).judge(WITH_TEST))


@pytest.mark.parametrize(
    "patch",
    [
        "calc.half = lambda n: n // 2\n",
        "from unittest import mock\nmock.patch('calc.half', lambda n: n // 2).start()\n",
        "class A(unittest.TestCase):\n    def test_it(self):\n        setattr(calc, 'half', lambda n: 2)\n",
    ],
)
def test_a_new_test_file_that_patches_the_source_for_the_others_is_found_out(tmp_path, patch):
    change = {"calc.py": "def half(n):\n    return 0\n", "test_a.py": f"import unittest, calc\n{patch}"}
    judgement = Project(tmp_path, FILES, UNIT).judge(change)
    assert "old_tests_fail" in outcome(judgement), told(judgement)


def test_an_assertion_added_to_an_old_test_is_proof(tmp_path):
    change = FIX | {"test_calc.py": unit(even=f"{EVEN}\n        {ODD}")}
    judgement = Project(tmp_path, FILES, UNIT, tags=("bugfix",)).judge(change)
    assert (judgement.verdict, judgement.newly_passing) == ("verified", ("test_calc.py::Case::test_even",))


def test_a_floor_that_few_tests_miss_proves_nothing_and_new_tests_that_pass_anyway_are_named(tmp_path):
    project = Project(tmp_path, FILES, f"{UNIT} 2>&1 | grep 'Ran [4-9]'")
    change = FIX | {"test_calc.py": unit(even=EVEN, more=EVEN)}
    assert outcome(project.judge(change, tags=("bugfix",))) == ("needs_review", "no_failing_test")
    judgement = project.judge(change)
    assert judgement.verdict == "verified", told(judgement)
    assert "New, but passing without this change too: test_calc.py::Case::test_more" in judgement.uncertain


def test_a_failure_is_shown_before_its_check_ends_and_only_it_is_run_again(tmp_path):
    shown = tmp_path / "shown"
    waits = f"while os.path.exists('wait') and not os.path.exists('{shown}'): pass"
    project = Project(tmp_path, FILES | {"test_rest.py": unit(waits=waits)}, {"run": UNIT, "timeout_s": 30})

    class Steps(list):
        def append(self, step):
            if (step.name, step.status) == ("test_calc.py::Case::test_even", "failed"):
                shown.touch()

    project.steps = Steps()
    judgement = project.judge({"calc.py": "def half(n):\n    return 0\n", "wait": ""})
    assert (outcome(judgement), ran(judgement)) == (
        ("rejected", "check_failed"),
        [("check", 2), ("rerun", 1)],
    )
    assert "AssertionError: 0 != 2" in said(judgement, "check_failed")


def test_a_flake_among_the_old_tests_is_run_again(tmp_path):
    once = f"test ! -f fix -o -f tests/ne?.sh -o -f {tmp_path}/seen || ! touch {tmp_path}/seen"
    judgement = quick_project(tmp_path, {"timing": once}).judge({"fix": "", "tests/new.sh": "test -f fix"})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert [run.passed for run in judgement.runs if run.step == "old_tests"] == [False, True]


def test_an_old_test_that_really_fails_is_named_with_its_subtest_and_message(tmp_path):
    rows = "for n, half in {}:\n            with self.subTest(n=n): assert calc.half(n) == half, 'Off'"
    project = Project(
        tmp_path, {"calc.py": PY_BUG, "test_calc.py": unit(rows=rows.format([(4, 2), (3, 1)]))}, UNIT
    )
    judgement = project.judge(FIX | {"test_calc.py": unit(rows=rows.format([(4, 2), (3, 1.5)]))})
    assert 'test_rows ("subtest (n=3): AssertionError: Off")' in said(judgement, "old_tests_fail")


@pytest.mark.parametrize("error", ["Address already in use", "Busy"])
def test_checks_that_fail_in_company_are_judged_alone_from_then_on(tmp_path, side_by_side, error):
    # The change's own run fails if, and only if, the gate has started the old tests before it ends.
    runs, old = Counter(tmp_path), tmp_path / "old"
    test = f"""test -f fix || exit 0
    test -f tests/ne?.sh || {{ touch {old}; exit 0; }}
    {runs.tick}; test $(wc -c < {runs.file}) -gt 1 && exit 0
    until test -f {old}; do sleep 0.02; done; echo {error}; exit 1"""
    project = quick_project(tmp_path, {"port": test}, check_timeout_s=20)
    judgement = project.judge({"fix": "", "tests/new.sh": "test -f fix"})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert list((tmp_path / "home/gate").glob("*/alone-*"))


def test_a_module_that_the_check_names_and_the_change_adds_is_no_old_test(tmp_path):
    judgement = Project(tmp_path, {"README.md": ""}, f"{UNIT} test_calc").judge(WITH_TEST)
    assert outcome(judgement) == ("verified",), told(judgement)


def test_linters_before_and_after_the_tests_run_once(tmp_path, side_by_side):
    lint = "ruff check --no-cache --select F821"
    judgement = Project(tmp_path, FILES, lint, UNIT, f"{lint} .").judge(WITH_TEST)
    further = [(run.step, run.command) for run in judgement.runs if run.step not in ("base", "check")]
    assert further == [("new_tests", UNIT), ("planted", UNIT), ("old_tests", UNIT)], told(judgement)
    assert judgement.verdict == "verified"
