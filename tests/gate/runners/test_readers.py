"""Runners are read however they are started, and no output breaks a reader."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.changes import CARGO, GO, JAVASCRIPT, PY_BUG, PY_FIX, PYTEST, UNIT_HEAD, UNIT_ODD, UNITTEST, T
from support.judging import Project, kinds, runners_path, told
from twokey.gate.execution.comparison import names
from twokey.gate.runners.reading import read_reports, start_watching
from twokey.gate.runners.runner import Watch
from twokey.gate.wording import REPORTS_FAILURES

NODE, MOCHA, JEST, VITEST = JAVASCRIPT
ISOLATED = f"{sys.executable} -E -m"


def way(sample, check, runner=None, planted=True):
    marks = [pytest.mark.runners] * bool(sample.needs)
    return pytest.param(sample, check, runner or sample.runner, planted, marks=marks, id=str(check)[-60:])


@pytest.mark.parametrize(
    ("sample", "check", "runner", "planted"),
    [
        way(PYTEST, "python -m pytest -p xdist.plugin -n 1 -W error"),
        way(PYTEST, {"run": "python -m pytest --junitxml=out/r.xml", "report": "out/r.xml"}),
        way(
            PYTEST, {"run": f"{ISOLATED} pytest --junitxml=out/r.xml", "report": "out/*.xml"}, "JUnit", False
        ),
        way(PYTEST, f"{ISOLATED} pytest", "pytest (JUnit)", False),
        way(UNITTEST, f"python -m pytest {T}", "pytest"),
        way(UNITTEST, f"{ISOLATED} unittest discover -s tests", "unittest (summary)", False),
        way(NODE, "node --test --test-reporter=dot test/"),
        way(NODE, "node --test-reporter=tap test/calc.test.js", "TAP", False),
        way(MOCHA, "mocha --no-warnings --reporter dot"),
        way(MOCHA, "mocha --parallel --jobs 2"),
        way(JEST, "jest --json --outputFile out.json test/calc.test.js -t half"),
        way(VITEST, "vitest run --reporter=junit --outputFile=out.xml --reporter=dot"),
        way(VITEST, "vitest run --coverage.enabled=false test/calc"),
        way(GO, "go vet ./... && go test -json -run 'Odd|Even' ./..."),
        way(CARGO, "cargo test --offline -- --nocapture --test-threads=1"),
    ],
)
def test_results_are_read_however_the_runner_is_started(
    tmp_path, tmp_path_factory, monkeypatch, sample, check, runner, planted
):
    monkeypatch.setenv("PATH", runners_path())
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    if sample.needs in ("go", "cargo") and not shutil.which(sample.needs):
        pytest.skip(f"{sample.needs} is not installed")
    project = Project(tmp_path, sample.files, check, tags=("bugfix",))
    failing, judgement = project.warm(), project.judge(sample.fix)
    assert (judgement.verdict, judgement.runs[0].runner) == ("verified", runner), told(judgement)
    assert any("odd" in id.lower() for id in failing) and judgement.tests_passed >= 2
    assert (REPORTS_FAILURES in judgement.verified) == planted, told(judgement)


def test_a_committed_report_does_not_stand_in_for_a_run(tmp_path):
    report = '<testsuite name="s"><testcase classname="c" name="t"/></testsuite>'
    files = {"check.sh": f"echo '{report}' > r.xml"}
    project = Project(tmp_path, files, {"run": "sh check.sh", "report": "r.xml"})
    assert kinds(project.judge({"check.sh": "", "r.xml": report})) == {"no_results"}


def test_a_runner_that_a_test_starts_is_not_taken_for_the_suite(tmp_path):
    inner = (
        "import unittest\n\nclass Inner(unittest.TestCase):\n    def test_red(self):\n        self.fail()\n"
    )
    outer = (
        "import subprocess, sys, unittest\n\nclass Outer(unittest.TestCase):\n    def test_both(self):\n"
        "        self.assertEqual(subprocess.call([sys.executable, '-m', 'unittest', 'inner']), 1)\n"
        "        self.assertTrue(unittest.main('inner', argv=['x'], exit=False).result.failures)\n"
    )
    project = Project(
        tmp_path, {"calc.py": PY_BUG, "inner.py": inner, "test_outer.py": outer}, "python -m unittest"
    )
    judgement = project.judge({"calc.py": PY_FIX})
    assert (judgement.verdict, judgement.tests_passed) == ("verified", 1), told(judgement)


PIECES = [
    *("--- FAIL: TestA (0.00s)", "=== RUN TestA", "FAIL\tpkg\t0.1s", '{"Time": 1}', "running 1 test", "1..2"),
    *("  Running tests/a.rs (t/a-1f)", "test a ... ", "ok", "not ok 1", "Ran 9 tests in 1s\n\nOK", "=" * 70),
    *(
        "\n",
        "<testsuite>",
        "<testcase/>",
        "</testsuite>",
        "<testsuites>",
        "[]",
        '{"testResults": [{}]}',
        "\ud800",
    ),
    json.dumps({"file": 1, "name": None, "status": "failed", "detail": []}),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join), st.binary(max_size=4))
def test_no_output_or_log_breaks_a_reader(text, noise):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for log in ("mocha.1.jsonl", "jest.1.json", "pytest.xml", "report.xml"):
            (folder / log).write_bytes(text.encode(errors="replace") + noise)
        reports = read_reports(Watch("", {}, folder, folder, report="report.xml"), text)
    assert all(
        case.id.encode() is not None and case.status in ("passed", "failed", "skipped")
        for report in reports
        for case in report.cases
    )


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("tests/test_a.py::Case::test_b[1]", True),
        ("tests/test_a.py::Case::test_b", True),
        ("tests.test_a.Case.test_b", True),
        ("tests/test_a.py", True),
        ("test_b", True),
        ("Case", True),
        ("test_a", False),
        ("tests/test_a.py::Case::test_b[2]", False),
        ("tests/test_c.py::Case::test_b", False),
        ("test", False),
        ("", False),
    ],
)
def test_a_known_failure_may_be_written_as_its_runner_writes_it(entry, meant):
    assert names(entry, "tests/test_a.py::Case::test_b[1]") == meant


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_failure_can_be_planted_in_an_async_test(tmp_path, runner):
    test = (UNIT_HEAD + UNIT_ODD).replace("TestCase", "IsolatedAsyncioTestCase").replace("def ", "async def ")
    project = Project(tmp_path, {"calc.py": PY_BUG, "test_calc.py": test}, f"python -m {runner}")
    judgement = project.judge({"calc.py": PY_FIX})
    assert judgement.verdict == "verified", told(judgement)
    assert (judgement.runs[-1].step, judgement.runs[-1].failing) == ("planted", judgement.newly_passing)


@pytest.mark.parametrize("report", ["linked", "linked/*.xml", "{outside}/r.xml"])
def test_a_report_outside_the_checkout_is_kept_and_counts_only_once_it_is_written_again(tmp_path, report):
    folder, file = tmp_path / "work", tmp_path / "outside/r.xml"
    folder.mkdir()
    file.parent.mkdir()
    (folder / "linked").symlink_to(file.parent)
    file.write_text('<testsuite><testcase classname="a" name="b"/></testsuite>')
    os.utime(file, (1, 1))
    watch = Watch("true", {}, folder, tmp_path / "logs", report=report.format(outside=file.parent))
    start_watching(watch)
    assert file.exists() and read_reports(watch, "") == ()
    file.touch()
    assert [each.runner for each in read_reports(watch, "")] == ["JUnit"]
