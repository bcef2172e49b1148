"""A known failure excuses itself, and never what it keeps from running."""

import shutil

import pytest

from support.changes import GO, GO_HEAD, GO_ODD, JAVASCRIPT, PY_BUG, UNIT_HEAD, UNIT_ODD, T
from support.judging import Project, kinds, runners_path, told

UNIT = "python -m unittest discover -s tests"
NOTES = {"NOTES.md": "Unrelated.\n"}


@pytest.fixture(autouse=True)
def runners(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PATH", runners_path())
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))


@pytest.mark.parametrize(
    ("makefile", "hidden"),
    [
        (f"test: unit lint\nunit:\n\t{UNIT}\nlint:\n\tgrep -q def calc.py\n", True),
        (f"test:\n\tgrep -q def calc.py || rc=1; {UNIT} || rc=1; exit $$rc\n", True),
        (f"test: lint\n\t{UNIT}\n\trm -f junk\nlint:\n\tgrep -q def calc.py\n", False),
    ],
    ids=["a later step", "an earlier step that goes on", "an earlier step that would have stopped it"],
)
def test_a_step_whose_result_is_hidden_asks_for_review(tmp_path, makefile, hidden):
    files = {"calc.py": PY_BUG, T: UNIT_HEAD + UNIT_ODD, "Makefile": makefile}
    judgement = Project(tmp_path, files, "make test", known_failures=("test_odd",)).judge(NOTES)
    assert kinds(judgement) == ({"result_hidden"} if hidden else set()), told(judgement)
    assert ("the result of `grep -q def calc.py`" in told(judgement)) == hidden


@pytest.mark.runners
@pytest.mark.parametrize("sample", JAVASCRIPT[1:], ids=lambda sample: sample.name)
def test_a_runner_that_would_bail_out_is_made_to_go_on(tmp_path, sample):
    path, flag = "test/calc.test.js", {"mocha": "--bail", "jest": "-i -b", "vitest": "--bail 1"}[sample.name]
    head, even, odd, end = sample.files[path].rsplit("\n", 4)[:4]
    files = sample.files | {path: "\n".join([head, odd, even, end])}
    project = Project(tmp_path, files, f"npm test -- {flag}", known_failures=("odd",))
    judgement = project.judge({"calc.js": sample.files["calc.js"].replace("/ 2", "/ 3")})
    assert judgement.verdict == "rejected" and "half::even" in judgement.gap, told(judgement)
    assert judgement.runs[0].tests_passed == 1


def go_project(folder, first, check, known):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    head, even = GO_HEAD.split("func ")
    tests = {"calc_test.go": f"{head}{first}\nfunc {even}"}
    return Project(folder, GO.files | tests, check, known_failures=(known,))


@pytest.mark.runners
@pytest.mark.parametrize("known", ["TestOdd", "TestOdd/three"])
def test_a_go_test_is_known_by_itself_or_its_subtest_and_failfast_hides_nothing(tmp_path, known):
    project = go_project(tmp_path, GO_ODD, "go test -failfast ./...", known)
    assert project.judge(NOTES).verdict == "verified"
    judgement = project.judge({"calc.go": GO.files["calc.go"].replace("/ 2", "/ 3")})
    assert judgement.verdict == "rejected" and "TestEven" in judgement.gap, told(judgement)


@pytest.mark.runners
def test_a_known_panic_hides_the_tests_after_it(tmp_path):
    first = 'func TestFine(t *testing.T) {}\n\nfunc TestOld(t *testing.T) { panic("old") }\n'
    judgement = go_project(tmp_path, first, GO.check, "TestOld").judge(NOTES)
    assert kinds(judgement) == {"result_hidden"}, told(judgement)
