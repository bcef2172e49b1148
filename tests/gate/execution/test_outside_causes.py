"""A cause outside the tree ends `unverified` with its cure. A check that is merely red is the child's job."""

import asyncio
from dataclasses import replace

import pytest

from support.changes import CARGO, JAVASCRIPT, PY_BUG, PY_FIX, UNIT_HEAD, UNIT_ODD, T
from support.judging import Counter, Project, outcome, quick_project, told, use_runners
from support.repos import write
from twokey.domain.plan import Check
from twokey.domain.project import Preparation
from twokey.domain.settings import Config
from twokey.gate.gate import Gate

UNIT = "python -m unittest discover -s tests"
CALC = {"calc.py": PY_BUG, T: UNIT_HEAD + UNIT_ODD}
FIX = {"calc.py": PY_FIX}
NOTES = {"NOTES.md": "Unrelated.\n"}
NO_DNS = "curl: (6) Could not resolve host: api.example.invalid"


def blocked(judgement, *words):
    assert judgement.is_blocked and not judgement.gap, told(judgement)
    assert all(word in judgement.findings[0].message for word in words), told(judgement)


def other_test(body):
    head = "import unittest\nclass Other(unittest.TestCase):\n    def test_it(self):\n"
    return {"tests/test_other.py": f"{head}        {body}\n"}


@pytest.mark.parametrize("statement", ["from ._version import version", "from . import _version"])
def test_an_ignored_module_is_named_with_the_setting_that_brings_it(tmp_path, statement):
    files = {"pkg/__init__.py": f"{statement}\n", T: f"import pkg\n{CALC[T]}", ".gitignore": "_version.py\n"}
    project = Project(tmp_path, CALC | files, UNIT)
    blocked(project.judge(FIX), "pkg/_version.py", "`setup`", "Error: ")
    write(project.root, {"pkg/_version.py": "version = 1\n"})
    blocked(project.judge(FIX, known_failures=("base",)), 'copy = ["pkg/_version.py"]')
    assert project.judge(FIX, preparation=Preparation(copies=("pkg/_version.py",))).verdict == "verified"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("git diff --check '@{upstream}'", ["the current branch", "origin/main"]),
        ("git symbolic-ref HEAD", ["the current branch"]),
        ('set -u; test -n "$SHOP_DATABASE"', ["needs SHOP_DATABASE", "Export it"]),
        ("""bash -c 'echo "${SHOP_DATABASE:?}"'""", ["needs SHOP_DATABASE"]),
    ],
)
def test_a_check_that_needs_a_branch_or_a_variable_is_not_the_childs_fault(tmp_path, check, words):
    blocked(Project(tmp_path, CALC, check).judge(FIX), *words)


def test_an_unset_variable_that_the_change_brought_or_is_about_is_the_childs_job(tmp_path):
    project = Project(tmp_path, {"a.sh": "true\n", "b.sh": "echo $PORT\n"}, "sh -u a.sh")
    assert project.judge({"a.sh": "echo $PORT\n"}).verdict == "rejected"
    asked = {"checks": (Check(run="sh -u b.sh"),), "goal": "Give PORT a default."}
    assert project.judge(NOTES, **asked).verdict == "rejected"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("open('data/local/big.csv')", ['copy = ["data/local"]', "No such file"]),
        ("open('../sums/table.txt')", ['link = ["../sums"]']),
        ("import subprocess; subprocess.run(['no-such-program'])", ["needs no-such-program"]),
        ("import left_pad", ["needs left_pad", "No module named"]),
    ],
)
def test_what_one_test_lacks_is_named_though_the_others_pass(tmp_path, body, words):
    files = CALC | other_test(body) | {".gitignore": "local/\n", "requirements.txt": "left-pad==1\n"}
    project = Project(tmp_path, files, UNIT)
    write(project.root, {"data/local/big.csv": "", "../sums/table.txt": ""})
    blocked(project.judge(FIX), *words)


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("echo ok 1 - fine; echo 1..1; no-such-linter", ["needs no-such-linter"]),
        ("test -f a && cp a /dev/full", ["disk space", "No space left on device"]),
        (f"echo '{NO_DNS}'; exit 6", ["network", NO_DNS]),
    ],
)
def test_the_machines_trouble_is_named(tmp_path, check, words):
    blocked(Project(tmp_path, NOTES, check).judge({"a": "1"}), *words)


def test_a_denied_write_is_named_with_the_line_that_allows_it(tmp_path):
    project = Project(tmp_path, NOTES, "mkdir -p ~/.tool/state && touch ~/.tool/state/lock")
    if project.site.level == "guard":
        pytest.skip("no sandbox works here")
    blocked(project.judge({"a": ""}), 'writable = ["~/.tool"]', "mkdir")
    project.site = replace(project.site, config=Config(writable=("~/.tool",)))
    assert project.judge({"a": ""}).verdict == "verified"


@pytest.mark.parametrize(
    "body",
    [
        "open('report.txt')",
        "import awaited",
        "raise OSError(28, 'No space left on device')",
        "raise OSError('Temporary failure in name resolution')",
        "self.assertIn('data/local: No such file', '')",
    ],
)
def test_a_test_that_is_merely_still_red_is_the_childs_to_mend(tmp_path, body):
    project = Project(tmp_path, CALC | FIX | other_test(body) | {".gitignore": "local/\n*.txt\n"}, UNIT)
    write(project.root, {"data/local/big.csv": ""})
    assert outcome(project.judge(NOTES)) == ("rejected", "check_failed")


@pytest.mark.parametrize(
    "line",
    [
        "cat local.env",
        "no-such-program",
        f"echo '{NO_DNS}'; exit 6",
        "mkdir ~/.tool && false",
        "cp run /dev/full",
    ],
)
def test_an_error_that_the_change_brought_is_its_own(tmp_path, line):
    project = Project(tmp_path, {"run": "true\n", ".gitignore": "*.env\n"}, "sh run > /dev/stderr")
    write(project.root, {"local.env": ""})
    judgement = project.judge({"run": f"{line}\n"})
    assert (judgement.verdict, judgement.is_blocked) == ("rejected", False), told(judgement)


def test_what_the_goal_asks_for_is_work_and_not_a_missing_tool(tmp_path):
    project = Project(tmp_path, {"lib.sh": "", "check.sh": ". ./lib.sh\nhalve 4\n"}, "sh check.sh")
    assert outcome(project.judge(NOTES, goal="Add halve to lib.sh")) == ("rejected", "check_failed")
    assert outcome(project.judge(NOTES, goal="Write notes")) == ("unverified", "cannot_start")


def test_a_real_failure_beside_an_outside_one_goes_back_without_the_users_advice(tmp_path):
    files = CALC | other_test("open('local.env')") | {".gitignore": "*.env\n"}
    project = Project(tmp_path, files, UNIT)
    write(project.root, {"local.env": ""})
    judgement = project.judge(NOTES)
    assert outcome(judgement) == ("rejected", "check_failed", "outside_cause")
    assert (
        "test_odd" in judgement.gap
        and "local.env" not in judgement.gap
        and "twokey.toml" not in judgement.gap
    )


def test_advice_on_known_failures_stays_out_of_the_gap(tmp_path):
    project = quick_project(tmp_path, {"first": "test -f one", "second": "false"})
    judgement = project.judge({"one": "", "stray": ""}, scope=("one",))
    assert (
        "known_failures" in told(judgement)
        and "second" in judgement.gap
        and "known_failures" not in judgement.gap
    )


def test_an_outage_since_the_base_was_cached_is_not_laid_on_the_change(tmp_path):
    down = tmp_path / "down"
    project = Project(tmp_path, NOTES, f"! cat {down} 2> /dev/null")
    project.warm()
    down.write_text(NO_DNS)
    blocked(project.judge({"a": ""}), "network")


def test_an_install_that_finds_no_network_is_not_laid_on_the_change(tmp_path):
    setup = Preparation(setup=f"test ! -f needs || ! echo '{NO_DNS}'")
    project = Project(tmp_path, NOTES, "true", preparation=setup)
    blocked(project.judge({"needs": "left-pad\n"}), "Setup can't reach the network")
    assert outcome(project.judge({"needs": "api.example.invalid\n"})) == ("rejected", "setup_failed")


@pytest.mark.parametrize(
    "check", [UNIT, "sh -c '! test -f a -o -f {down}' && echo ok 1 - db; echo ok 2; echo 1..2"]
)
def test_an_outage_on_the_cached_base_excuses_and_proves_nothing(tmp_path, check):
    down = tmp_path / "down"
    test = other_test(f"import os; assert not os.path.exists('{down}') and not os.path.exists('a')")
    check = check.format(down=down).replace("&& echo ok 1 - db", "|| printf 'not '; echo ok 1 - db")
    project = Project(tmp_path, CALC | FIX | test, check, known_failures=("base",))
    down.touch()
    assert project.warm()
    down.unlink()
    assert outcome(project.judge({"b": ""}, tags=("bugfix",))) == ("needs_review", "no_failing_test")
    assert outcome(project.judge({"a": ""})) == ("rejected", "check_failed")


def test_an_outage_that_ends_while_the_child_works_excuses_nothing(tmp_path):
    down = tmp_path / "down"
    project = quick_project(
        tmp_path, {"db": f"! test -f a -o -f {down}", "green": "true"}, known_failures=("base",)
    )
    gate = Gate(project.site)

    async def lane():
        down.touch()
        await gate.warm(project.criteria())
        down.unlink()
        return await gate.judge(project.criteria(), project.handback({"a": ""}))

    assert outcome(asyncio.run(lane())) == ("rejected", "check_failed")


@pytest.mark.parametrize(
    ("check", "setup", "named"),
    [
        ("uv run pytest", None, "uv: not found"),
        ("true && CI=1 no-such-program -q", "true", "no-such-program"),
        ("true", "no-such-installer ci", "no-such-installer"),
        (".venv/bin/python -m pytest", None, ".venv"),
        ("python -m tox", None, "No module named tox"),
    ],
)
def test_a_check_that_no_edit_could_make_start_is_found_before_any_work(tmp_path, check, setup, named):
    project = Project(tmp_path, {".gitignore": ".venv/\n"}, check, preparation=Preparation(setup=setup))
    blocked(asyncio.run(Gate(project.site).preflight(project.criteria())), named)


@pytest.mark.parametrize(
    "check",
    [
        "./new.sh",
        "sh new.sh",
        "make test",
        "python -m awaited",
        "no-such-program || false",
        ". ./env && no-such-program",
    ],
)
def test_a_check_that_an_edit_could_make_start_is_left_to_the_child_and_not_run(tmp_path, check):
    runs = Counter(tmp_path)
    project = Project(tmp_path, NOTES, check, runs.tick)
    assert (asyncio.run(Gate(project.site).preflight(project.criteria())), len(runs)) == (None, 0)


def test_the_bases_result_is_told_in_a_line_and_setup_is_heard_as_it_runs(tmp_path):
    project, heard = quick_project(tmp_path, {"green": "true", "red": "false"}), []
    criteria = project.criteria(preparation=Preparation(setup="echo Installing"))
    result = asyncio.run(Gate(project.site).base_result(criteria, heard.append))
    assert (result.passed, result.summary) == (False, "1 test passes, 1 test fails (red)")
    assert "Installing" in [line.text for line in heard]
    missing = asyncio.run(Gate(project.site).base_result(project.criteria(["no-such-program"])))
    assert "needs no-such-program" in missing.summary


@pytest.mark.runners
def test_a_cargo_dependency_beside_the_repository_is_named_and_a_link_cures_it(
    tmp_path, tmp_path_factory, monkeypatch
):
    use_runners(monkeypatch, tmp_path_factory, "cargo")
    manifest = CARGO.files["Cargo.toml"]
    files = CARGO.files | {"Cargo.toml": f'{manifest}[dependencies]\nsums = {{ path = "../sums" }}\n'}
    project = Project(tmp_path, files, CARGO.check)
    write(tmp_path / "sums", {"Cargo.toml": manifest.replace("calc", "sums"), "src/lib.rs": ""})
    blocked(project.judge(CARGO.fix), 'link = ["../sums"]', "Cargo.toml")
    judgement = project.judge(CARGO.fix, preparation=Preparation(links=("../sums",)))
    assert judgement.verdict == "verified", told(judgement)


@pytest.mark.runners
@pytest.mark.parametrize("sample", JAVASCRIPT, ids=lambda sample: sample.name)
def test_a_generated_javascript_module_is_named(tmp_path, tmp_path_factory, monkeypatch, sample):
    use_runners(monkeypatch, tmp_path_factory, sample.needs)
    load = 'import "./made/client.js";\n' if sample.name == "vitest" else 'require("./made/client");\n'
    files = sample.files | {"calc.js": load + sample.files["calc.js"], ".gitignore": "made/\nnode_modules/\n"}
    project, fix = Project(tmp_path, files, sample.check), {"calc.js": load + sample.fix["calc.js"]}
    blocked(project.judge(fix), "made/client", "`setup`")
    write(project.root, {"made/client.js": ""})
    blocked(project.judge(fix), 'copy = ["made"]')


@pytest.mark.parametrize(
    "check",
    [
        "echo 'Warning: local.env does not exist'; false",
        "cat local.env; echo 'AssertionError: 1 != 2'; false",
    ],
)
def test_a_complaint_on_the_way_to_an_ordinary_failure_is_not_its_cause(tmp_path, check):
    project = Project(tmp_path, {".gitignore": "*.env\n"}, check)
    write(project.root, {"local.env": ""})
    assert outcome(project.judge(NOTES)) == ("rejected", "check_failed")


def test_a_package_that_reads_its_own_version_but_is_not_installed_is_not_the_changes_fault(tmp_path):
    files = {"sums.py": "from importlib.metadata import version\nversion('no-such-sums')\n"}
    judgement = Project(tmp_path, files, "python sums.py").judge({"notes": ""})
    assert judgement.verdict == "unverified"
    assert "needs no-such-sums, which is not installed" in judgement.findings[0].message
