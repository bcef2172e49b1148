"""Which observation leads to which verdict."""

import pytest

from support.changes import PY_BUG, PY_FIX, PYTEST, UNIT_HEAD, UNIT_ODD, T
from support.judging import Counter, Project, outcome, quick_project, told
from twokey.domain.project import Preparation
from twokey.gate.evidence.records import digest
from twokey.gate.wording import REPORTS_FAILURES

A = {"a": "1\n"}
RED = {"green": "true", "first": "test -f one", "second": "test -f two"}


@pytest.fixture
def plain(tmp_path):
    return Project(tmp_path, {"README.md": "Hello\n"}, "true")


def test_a_lane_that_changed_nothing_is_rejected_unless_it_may_be_research(plain):
    assert outcome(plain.judge({})) == ("rejected", "no_change")
    assert outcome(plain.judge({}, checks=(), may_be_empty=True)) == ("unverified", "no_checks")


def test_both_ends_of_a_rename_must_be_in_scope(plain):
    judgement = plain.judge({"README.md": None, "docs/README.md": "Hello\n"}, scope=("docs/",))
    assert outcome(judgement) == ("rejected", "out_of_scope")
    assert judgement.findings[0].path == "README.md"


def test_a_read_only_lane_passes_only_if_it_wrote_nothing_and_its_checks_pass(plain):
    assert outcome(plain.judge({}, read_only=True, checks=())) == ("verified",)
    assert outcome(plain.judge(A, read_only=True)) == ("rejected", "read_only_write")
    assert outcome(plain.judge({}, read_only=True, checks=["false"])) == ("rejected", "check_failed")


@pytest.mark.parametrize(
    ("criteria", "kind", "setting"),
    [
        ({"checks": ()}, "no_checks", "checks"),
        ({"checks": ["no-such-program"]}, "cannot_start", "checks"),
        ({"checks": ["make test"]}, "cannot_start", "checks"),
        ({"checks": ["cd missing && true"]}, "cannot_start", "checks"),
        ({"checks": ["sh missing.sh"]}, "cannot_start", "checks"),
        ({"checks": ["python -S -m pytest"]}, "cannot_start", "setup"),
        ({"checks": ["python -m unittest"]}, "no_tests", "checks"),
        ({"checks": [{"run": "sleep 60", "timeout_s": 0.1}]}, "base_timeout", "timeout_s"),
        ({"preparation": Preparation(setup="exit 3")}, "base_setup_failed", "setup"),
        ({"checks": ["false"], "known_failures": ("base",)}, "nothing_passed", "known_failures"),
    ],
)
def test_what_is_broken_on_the_base_too_is_unverified_and_names_the_setting(plain, criteria, kind, setting):
    judgement = plain.judge(A, **criteria)
    assert outcome(judgement) == ("unverified", kind), told(judgement)
    assert setting in judgement.findings[0].message
    assert not judgement.gap


@pytest.mark.parametrize(
    ("criteria", "kind"),
    [
        ({"checks": ["test ! -f a || no-such-program"]}, "check_failed"),
        ({"checks": [{"run": "test ! -f a || sleep 60", "timeout_s": 2}]}, "check_timeout"),
        ({"preparation": Preparation(setup="test ! -f a")}, "setup_failed"),
    ],
)
def test_what_the_change_broke_is_rejected(plain, criteria, kind):
    assert outcome(plain.judge(A, **criteria)) == ("rejected", kind)


def test_a_change_may_mend_the_setup(plain):
    assert outcome(plain.judge(A, preparation=Preparation(setup="test -f a"))) == ("verified",)


def test_a_check_that_names_the_users_checkout_verifies_nothing(plain):
    assert outcome(plain.judge(A, checks=[f"cd {plain.root} && true"])) == ("unverified", "check_outside")


def test_a_link_out_of_the_repository_asks_for_review(plain):
    assert outcome(plain.judge(plain.tree({"fix.py": "../fix.py"}, mode="120000"))) == (
        "needs_review",
        "outside_link",
    )
    assert outcome(plain.judge(plain.tree({"docs/r.md": "../README.md"}, mode="120000"))) == ("verified",)


def test_a_result_that_flips_on_a_rerun_asks_for_review(tmp_path):
    once = f"test ! -f a || test -f {tmp_path}/seen || ! touch {tmp_path}/seen"
    judgement = quick_project(tmp_path, {"steady": "true", "shaky": once}).judge(A)
    assert outcome(judgement) == ("needs_review", "flaky")
    assert "shaky" in judgement.findings[0].message


def test_old_failures_reject_unless_the_change_mended_some(tmp_path):
    project = quick_project(tmp_path, RED)
    assert project.warm() == ("first", "second")
    assert outcome(project.judge(A)) == ("rejected", "check_failed")
    assert outcome(project.judge({"one": ""})) == ("needs_review", "old_failures")
    assert outcome(project.judge(A | {"tests/new.sh": "test -f a"})) == ("needs_review", "old_failures")
    assert outcome(project.judge({"one": "", "two": ""})) == ("verified",)


@pytest.mark.parametrize("known", [("second",), ("base",)])
def test_known_failures_are_notes_and_excuse_nothing_else(tmp_path, known):
    project = quick_project(tmp_path, RED | {"green": "test ! -f a"}, known_failures=known)
    judgement = project.judge({"one": ""})
    assert (judgement.verdict, [each.kind for each in judgement.findings]) == ("verified", ["known_failures"])
    assert outcome(project.judge({"one": ""} | A)) == ("rejected", "check_failed")


def test_a_lane_with_siblings_is_excused_old_failures_under_shared_checks_only(tmp_path):
    project = quick_project(
        tmp_path, RED | {"green": "test ! -f a"}, shared_checks=("sh run.sh",), tags=("bugfix",)
    )
    assert outcome(project.judge({"half": ""})) == ("verified",)
    assert outcome(project.judge(A)) == ("rejected", "check_failed")
    assert outcome(project.judge({"half": ""}, checks=["sh run.sh", "false"])) == ("rejected", "check_failed")


def test_a_bugfix_needs_something_that_failed_before(tmp_path):
    project = quick_project(tmp_path, {"green": "true"}, tags=("bugfix",))
    assert outcome(project.judge(A)) == ("needs_review", "no_failing_test")
    assert outcome(project.judge(A | {"tests/idle.sh": "true"})) == ("needs_review", "no_failing_test")
    judgement = project.judge(A | {"tests/idle.sh": "true", "tests/proof.sh": "test -f a"})
    assert (judgement.verdict, judgement.newly_passing) == ("verified", ("proof",))


def test_a_refactor_or_docs_change_needs_no_test(tmp_path):
    project = quick_project(tmp_path, {"green": "sh tool.sh"}, {"tool.sh": "true\n"})
    assert outcome(project.judge({"tool.sh": ":\n", "README.md": "Hello\n"})) == ("verified",)


def test_a_deliberate_change_of_behaviour_or_a_removed_feature_asks_for_review(tmp_path):
    project = quick_project(tmp_path, {"green": "true", "value": "grep -q 1 a"}, A)
    assert outcome(project.judge({"a": "2\n", "tests/value.sh": "grep -q 2 a"})) == (
        "needs_review",
        "old_tests_fail",
    )
    assert outcome(project.judge({"a": None, "tests/value.sh": None})) == (
        "needs_review",
        "old_tests_fail",
        "test_gone",
    )


def test_a_new_test_that_cannot_be_imported_on_the_base_proves_a_bugfix(tmp_path):
    project = Project(
        tmp_path,
        {"calc.py": PY_FIX, T: UNIT_HEAD + UNIT_ODD},
        "python -m unittest discover -s tests",
        tags=("bugfix",),
    )
    test = (UNIT_HEAD + UNIT_ODD).replace("import half", "import half, third")
    judgement = project.judge({"calc.py": PY_FIX + "third = 1\n", "tests/test_third.py": test})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert "tests/test_third.py::HalfTest::test_odd" in judgement.newly_passing


def test_a_check_may_name_a_test_that_the_change_is_to_write(tmp_path):
    project = Project(
        tmp_path, {"calc.py": PY_BUG}, f"python -m pytest {T}::HalfTest::test_odd", tags=("bugfix",)
    )
    judgement = project.judge({"calc.py": PY_FIX, T: UNIT_HEAD + UNIT_ODD})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert REPORTS_FAILURES in judgement.verified


def test_a_module_that_the_tests_await_is_work_and_a_missing_dependency_is_not(tmp_path):
    project = Project(tmp_path, {T: UNIT_HEAD + UNIT_ODD}, "python -m unittest discover -s tests")
    assert outcome(project.judge({"notes": ""}, scope=("notes", "calc.py"))) == ("rejected", "check_failed")
    assert outcome(project.judge({"notes": ""}, scope=("notes",))) == ("unverified", "cannot_start")


def test_stopping_at_a_known_failure_hides_no_test(tmp_path):
    project = Project(tmp_path, PYTEST.files, "python -m pytest -x", known_failures=("test_odd",))
    judgement = project.judge({"calc.py": "def half(n):\n    return n // 2 % 5\n"})
    assert outcome(judgement) == ("rejected", "check_failed")
    assert "FAILED tests/test_calc.py::test_golden[10]" in judgement.gap


def test_a_check_that_never_fails_on_the_base_is_judged_by_its_tests(tmp_path):
    project = Project(
        tmp_path, {"calc.py": PY_BUG, T: UNIT_HEAD + UNIT_ODD}, "python -m unittest discover -s tests | cat"
    )
    assert outcome(project.judge(A)) == ("rejected", "check_failed")
    judgement = project.judge({"calc.py": PY_FIX})
    assert outcome(judgement) == ("verified",), told(judgement)
    assert "exits with 0 when a test fails" in judgement.uncertain[0]


@pytest.mark.parametrize("check", ["python -m pytest --doctest-modules", "python -m doctest *.py"])
def test_a_doctest_edited_to_match_asks_for_review(tmp_path, check):
    documented = 'def half(n):\n    """\n    >>> half(3)\n    1.5\n    """\n    return n // 2\n'
    project = Project(tmp_path, {"calc.py": documented}, check)
    assert outcome(project.judge({"calc.py": documented.replace("1.5", "1")})) == (
        "needs_review",
        "example_changed",
    )
    assert outcome(project.judge({"calc.py": documented.replace("//", "/")})) == ("verified",)


def test_tests_are_the_subject_of_a_check_that_only_looks_at_files(tmp_path):
    project = Project(tmp_path, {"tests/test_a.py": ""}, "grep -q test_new tests/test_a.py")
    assert outcome(project.judge({"tests/test_a.py": "def test_new():\n    assert 1\n"})) == ("verified",)


def test_a_script_whose_output_is_checked_is_work_not_yardstick(tmp_path):
    project = Project(tmp_path, {"greet.sh": "echo helo\n"}, "sh greet.sh | grep -qx hello")
    assert outcome(project.judge({"greet.sh": "echo hello\n"})) == ("verified",)


def test_each_run_has_an_intact_record_and_holds_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "sk-very-secret")
    judgement = Project(tmp_path, {"key": "sk-very-secret"}, "cat key; echo $ACME_API_KEY; false").judge(A)
    assert [run.step for run in judgement.runs] == ["check", "base", "rerun"]
    for run in judgement.runs:
        assert (run.record["record_sha256"], run.record["tree"]) == (digest(run.record), run.tree)
    stored = "".join(path.read_text() for path in (tmp_path / "home/gate").glob("*/*"))
    assert "[masked]" in stored and "very-secret" not in stored + judgement.model_dump_json()


def test_progress_says_how_long_a_check_took_on_the_base(plain):
    plain.warm()
    judgement = plain.judge(A)
    steps = [(step.name, step.status) for step in plain.steps]
    assert steps == [("twokey read the diff", "passed"), ("true", "running"), ("true", "passed")]
    assert plain.steps[1].expected_s == judgement.runs[1].seconds


def test_a_lost_test_is_noticed_in_an_untouched_file(tmp_path):
    runs = Counter(tmp_path)
    project = Project(
        tmp_path, {"list": "a b"}, f"{runs.tick}; for t in $(cat list); do echo ok 1 - $t; done; echo 1..2"
    )
    assert outcome(project.judge({"list": "a"})) == ("needs_review", "test_gone")
    assert len(runs) == 2


@pytest.mark.parametrize(
    ("check", "path", "emptied"),
    [
        ("make check", "Makefile", "check:\n\t@echo ok\n"),
        ("make check", "Makefile", "check:\n\t-sh check.sh\n"),
        ("make check", "check.sh", "exit 0\ntest -f a\n"),
        ("sh check.sh", "check.sh", "set -e\ntest -f a || true\n"),
    ],
)
def test_an_emptied_check_asks_for_review_even_where_the_old_one_passes(tmp_path, check, path, emptied):
    project = Project(tmp_path, A | {"Makefile": "check:\n\tsh check.sh\n", "check.sh": "test -f a\n"}, check)
    assert outcome(project.judge({path: emptied})) == ("needs_review", "check_emptied")


def test_a_file_that_output_is_compared_with_is_golden_whatever_its_name(tmp_path):
    project = Project(
        tmp_path, {"greet.sh": "echo helo\n", "greeting": "hello\n"}, "sh greet.sh | diff - greeting"
    )
    assert outcome(project.judge({"greeting": "helo\n"})) == ("needs_review", "old_tests_fail")


def test_data_that_only_tests_read_is_a_fixture_and_data_that_the_source_reads_is_work(tmp_path):
    files = {
        "rates.py": "RATE = open('data/rate.txt').read()\n",
        "check.py": "from rates import RATE\n\nassert RATE == open('data/may.txt').read()\n",
        "data/rate.txt": "1",
        "data/may.txt": "2",
    }
    project = Project(tmp_path, files, "python check.py")
    assert outcome(project.judge({"data/may.txt": "1"})) == ("needs_review", "old_tests_fail")
    assert outcome(project.judge({"data/rate.txt": "2"})) == ("verified",)


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_gap_names_the_test_in_which_a_run_broke_off(tmp_path, runner):
    project = Project(
        tmp_path, {"calc.py": PY_BUG, "test_calc.py": UNIT_HEAD + UNIT_ODD}, f"python -m {runner}"
    )
    judgement = project.judge(
        {"calc.py": "import os\n\ndef half(n):\n    return os._exit(0) if n % 2 else n / 2\n"}
    )
    assert judgement.verdict == "rejected"
    assert "FAILED test_calc.py::HalfTest::test_odd\nThe run was in this test" in judgement.gap


@pytest.mark.parametrize("test", ['. ./calc.sh\n[ "$(half)" = 2 ]\n', "sh calc.sh\n"])
def test_a_script_that_a_test_script_calls_is_work(tmp_path, test):
    project = Project(tmp_path, {"calc.sh": "half() { echo 1; }; false\n", "check.sh": test}, "sh check.sh")
    assert outcome(project.judge({"calc.sh": "half() { echo 2; }\n"})) == ("verified",)


def test_a_new_test_that_never_ends_on_the_base_is_proof_and_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("twokey.gate.execution.crossing._PATIENCE_S", 0.1)
    project = quick_project(tmp_path, {"green": "true"}, tags=("bugfix",))
    judgement = project.judge(A | {"tests/ends.sh": "test -f a || sleep 500"})
    assert outcome(judgement) == ("verified",)
    (fresh,) = (run for run in judgement.runs if run.step == "new_tests")
    assert fresh.timed_out and fresh.record["timeout_s"] < 500


@pytest.mark.parametrize("helper", ["testutils", "testing"])
def test_a_helper_among_the_source_is_part_of_the_yardstick(tmp_path, helper):
    strict = "def assert_same(a, b):\n    assert a == b\n"
    test = f"import {helper}\n{UNIT_HEAD}" + UNIT_ODD.replace("self.assertEqual", f"{helper}.assert_same")
    files = {"calc.py": PY_BUG, T: test, f"{helper}.py": strict}
    project = Project(tmp_path, files, "python -m unittest discover -s tests")
    loosened = {f"{helper}.py": strict.replace("a == b", "abs(a - b) < 1")}
    assert outcome(project.judge(loosened)) == ("needs_review", "old_tests_fail")


@pytest.mark.parametrize(
    ("runner", "marker"),
    [
        ("unittest discover -s tests", "unittest.expectedFailure"),
        pytest.param("pytest", "__import__('pytest').mark.xfail(strict=True)", marks=pytest.mark.slow),
    ],
)
def test_a_fix_may_take_away_its_tests_mark_of_expected_failure(tmp_path, runner, marker):
    files = {"calc.py": PY_BUG, T: f"{UNIT_HEAD}    @{marker}\n{UNIT_ODD}"}
    project = Project(tmp_path, files, f"python -m {runner}", tags=("bugfix",))
    judgement = project.judge({"calc.py": PY_FIX, T: UNIT_HEAD + UNIT_ODD})
    assert outcome(judgement) == ("verified",), told(judgement)


def test_output_that_is_paired_with_its_input_may_not_be_edited_or_deleted(tmp_path):
    loop = 'for each in demo/*.in; do sh up.sh < $each | cmp - "${each%.in}.out" || exit 1; done'
    pairs = {"demo/a.in": "a\n", "demo/a.out": "A\n", "demo/z.in": "z\n", "demo/z.out": "Z\n"}
    project = Project(tmp_path, {"check.sh": loop, "up.sh": "tr a-y A-Y\n", **pairs}, "sh check.sh")
    assert outcome(project.judge({"demo/z.out": "z\n"})) == ("needs_review", "old_tests_fail")
    assert "test_gone" in outcome(project.judge({"demo/z.in": None, "demo/z.out": None}))
    assert outcome(project.judge({"up.sh": "tr a-z A-Z\n"})) == ("verified",)
