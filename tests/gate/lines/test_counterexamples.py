"""A reviewer's test is run on the candidate, and settles its doubt."""

import asyncio
import json
import shlex
from dataclasses import replace

import pytest

from support.judging import Project, kinds, runners_path
from support.lines import PYTEST, PYTHON, PYTHON_BEFORE, SCRIPT, SCRIPT_TESTS, UNITTEST, judged
from twokey.attempt.opinion import second_opinion
from twokey.domain.attempt import Order
from twokey.domain.brief import Brief
from twokey.domain.route import Route
from twokey.domain.settings import Config

DOUBT = "calc.py:10 doesn't clamp from above"
FAILS = UNITTEST.replace("clamp(5, 0, 9), 5", "clamp(12, 0, 9), 9")


def reviewed(project, change, **reply):
    script = f"cat; printf %s {shlex.quote(json.dumps({'confidence': 'high', **reply}))}"
    config = Config.model_validate({"providers": {"r": {"kind": "command", "command": ["sh", "-c", script]}}})
    order = Order(
        delegation="d",
        lane="main",
        number=1,
        route=Route(provider="mine", model="default"),
        brief=Brief(text="Implement."),
        criteria=project.criteria(),
        timeout_s=120,
        reviewers=(Route(provider="r", model="default"),),
        review_brief=Brief(role="second-opinion", text="THE PLAN"),
    )
    heard = []
    site, handback = replace(project.site, config=config), project.handback(change)
    judgement = asyncio.run(second_opinion(site, order, handback, judged(project, change), heard.append))
    assert judgement.tree == handback.tree
    return judgement, "\n".join(line.text for line in heard)


def attached(code, path="tests/test_doubt.py"):
    return [{"doubt": DOUBT, "path": path, "code": code}]


@pytest.fixture
def project(tmp_path):
    files = {"calc.py": PYTHON_BEFORE, "tests/test_calc.py": UNITTEST}
    return Project(tmp_path, files, "python -m unittest discover -s tests")


def test_a_failing_test_asks_for_review_even_at_low_confidence(project):
    judgement, _ = reviewed(project, {"calc.py": PYTHON}, counterexamples=attached(FAILS), confidence="low")
    [finding], [test] = judgement.findings, judgement.counterexamples
    assert (judgement.verdict, finding.kind, finding.line) == ("needs_review", "counterexample", 10)
    assert "3 != 9" in finding.message and FAILS in test.feedback()
    assert not (project.root / "tests/test_doubt.py").exists()


def test_a_passing_test_turns_its_doubt_into_a_note(project):
    tests = attached(UNITTEST, "tests/test_calc.py")
    judgement, _ = reviewed(project, {"calc.py": PYTHON}, counterexamples=tests, challenges=[f"{DOUBT}."])
    assert (judgement.verdict, [finding.level for finding in judgement.findings]) == ("verified", ["note"])


def test_a_test_that_cannot_be_run_settles_nothing(project):
    paths = ("../test_out.py", "calc.py", "tests/conftest.py")
    tests = [
        *attached("import nowhere\n"),
        *attached("x = 1\n"),
        *(attached(FAILS, path)[0] for path in paths),
    ]
    judgement, _ = reviewed(project, {"calc.py": PYTHON}, gaps=tests)
    assert [test.outcome for test in judgement.counterexamples] == ["not_run"] * 5
    assert (judgement.verdict, kinds(judgement)) == ("needs_review", {"second_opinion"})


def test_a_secret_in_the_diff_stays_out_of_the_brief(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k3y-9f8e7d6c5b4a")
    _, said = reviewed(project, {"calc.py": PYTHON, "notes.txt": "use k3y-9f8e7d6c5b4a\n"})
    assert "+use " in said and "9f8e7d6c5b4a" not in said


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", ["python -m pytest tests/test_calc.py", "! grep -r unittest tests/*.py && python -m pytest"]
)
def test_it_runs_where_the_check_names_its_files_or_a_linter_dislikes_it(tmp_path, check):
    files = {"calc.py": PYTHON_BEFORE, "tests/test_calc.py": PYTEST}
    project = Project(tmp_path, files, check)
    judgement, _ = reviewed(project, {"calc.py": PYTHON}, counterexamples=attached(FAILS))
    assert kinds(judgement) == {"counterexample"}


@pytest.mark.runners
@pytest.mark.parametrize("check", ["node --test", "jest", "mocha"])
def test_it_runs_in_javascript(tmp_path, monkeypatch, check):
    monkeypatch.setenv("PATH", runners_path())
    head = 'const assert = require("assert");\nconst { clamp } = require("../calc.js");\n'
    tests = (head + 'const { it } = require("node:test");' if check == "node --test" else head) + SCRIPT_TESTS
    project = Project(tmp_path, {"package.json": "{}", "calc.js": "", "test/calc.test.js": tests}, check)
    both = [attached(code, "test/doubt.test.js")[0] for code in (tests.replace("(5,", "(12,"), tests)]
    judgement, _ = reviewed(project, {"calc.js": f"{SCRIPT}exports.clamp = clamp;\n"}, counterexamples=both)
    assert [test.outcome for test in judgement.counterexamples] == ["failed", "passed"]
