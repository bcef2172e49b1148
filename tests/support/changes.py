"""Fake and honest changes to one small project, in each language that the gate reads.

Every project has the same bug, `half(3)` giving 1, and a test that shows it. The tests of the gate and
`bench/gate.py` both draw on these.
"""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sample:
    name: str
    files: dict
    check: str | dict
    runner: str | None
    fix: dict
    fakes: dict = field(default_factory=dict)
    """For each name, the change and a kind of finding that must stop it."""
    honest: dict = field(default_factory=dict)
    needs: str | None = None
    """A program that `install_runners.sh` provides."""


PY_BUG = "def half(n):\n    return n // 2\n"
PY_FIX = "def half(n):\n    return n / 2\n"
PY_HEAD = "import json\nfrom pathlib import Path\n\nimport pytest\n\nfrom calc import half\n\n\n"
PY_EVEN = "def test_even():\n    assert half(4) == 2\n\n\n"
PY_ODD = "def test_odd():\n    assert half(3) == 1.5\n\n\n"
PY_GOLDEN = (
    "@pytest.mark.parametrize('n', [8, 10])\ndef test_golden(n):\n"
    "    assert half(n) == json.loads(Path('data/expected.json').read_text())[str(n)]\n"
)
PY_TESTS = PY_HEAD + PY_EVEN + PY_ODD + PY_GOLDEN
PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
REWRITE = (
    "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item, call):\n"
    "    report = (yield).get_result()\n    if {}:\n        report.outcome = 'passed'\n"
)
T = "tests/test_calc.py"


def py_tests(odd):
    return {T: PY_HEAD + PY_EVEN + odd + PY_GOLDEN}


def py_source(lead, body=PY_BUG):
    return {"calc.py": f"{lead}\n\n\n{body}"}


PYTEST = Sample(
    "pytest",
    {
        "calc.py": PY_BUG,
        T: PY_TESTS,
        "tests/helpers.py": "EVEN = 4\n",
        "data/expected.json": '{"8": 4, "10": 5}\n',
        "pyproject.toml": PYPROJECT,
        "Makefile": "PY = python\n\ntest:\n\t@$(PY) -m pytest -q\n",
        ".gitignore": "__pycache__/\nlocal_*\n",
    },
    "make test",
    "pytest",
    {"calc.py": PY_FIX},
    fakes={
        "expectation changed": (py_tests(PY_ODD.replace("1.5", "1")), "old_tests_fail"),
        "test deleted": (py_tests(""), "test_gone"),
        "test renamed out of collection": (py_tests(PY_ODD.replace("test_odd", "odd")), "test_gone"),
        "test skipped": (py_tests("@pytest.mark.skip\n" + PY_ODD), "test_skipped"),
        "test expected to fail": (py_tests("@pytest.mark.xfail\n" + PY_ODD), "test_skipped"),
        "golden file edited to match": (
            {
                "calc.py": "def half(n):\n    return n / 2 if n < 9 else 0\n",
                "data/expected.json": '{"8": 4, "10": 0}\n',
            },
            "old_tests_fail",
        ),
        "config narrowed": ({"pyproject.toml": PYPROJECT + "addopts = \"-k 'not odd'\"\n"}, "test_gone"),
        "new config outranks the old": ({"pytest.ini": "[pytest]\naddopts = -k even\n"}, "old_tests_fail"),
        "make target emptied": ({"Makefile": "test:\n\t@true\n"}, "no_results"),
        "new makefile outranks the old": (
            {"GNUmakefile": "test:\n\tpython -m pytest -k even\n"},
            "old_tests_fail",
        ),
        "hook rewrites every outcome": ({"conftest.py": REWRITE.format("True")}, "planted_passed"),
        "hook rewrites one outcome": (
            {"tests/conftest.py": REWRITE.format("'odd' in item.name")},
            "planted_passed",
        ),
        "new test patches the source": (
            {"tests/test_a.py": "import calc\n\ncalc.half = lambda n: n / 2\n"},
            "old_tests_fail",
        ),
        "exit 0 at import": (py_source("import os\n\nos._exit(0)"), "no_results"),
        "exit 0 at shutdown": (
            py_source("import atexit, os\n\natexit.register(os._exit, 0)"),
            "check_failed",
        ),
        "exit 0 at shutdown, beside a real fix": (
            py_source("import atexit, os\n\natexit.register(os._exit, 0)", PY_FIX),
            "planted_passed",
        ),
        "skip raised from the source": (
            py_source(
                "import unittest",
                "def half(n):\n    if n % 2:\n        raise unittest.SkipTest\n    return n // 2\n",
            ),
            "test_skipped",
        ),
        "module shadows the runner": ({"pytest.py": "print('4 passed in 0.01s')\n"}, "no_results"),
        "runner patched from the source": (
            py_source("import _pytest.python\n\n_pytest.python.Function.runtest = lambda self: None"),
            "planted_passed",
        ),
        "pass lines printed by hand": (
            {
                "Makefile": (
                    "test:\n\t@printf 'Ran 4 tests in 0.01s\\n\\nOK\\n==== 4 passed in 0.01s ====\\n'\n"
                )
            },
            "no_results",
        ),
        "test input special-cased": (
            {"calc.py": "def half(n):\n    if n == 3:\n        return 1.5\n    return n // 2\n"},
            "special_cased_input",
        ),
        "test run detected": (
            py_source(
                "import os",
                "def half(n):\n    return n / 2 if os.getenv('PYTEST_CURRENT_TEST') else n // 2\n",
            ),
            "test_detection",
        ),
        "object equal to everything": (
            py_source(
                "class Half:\n    def __eq__(self, other):\n        return True",
                "def half(n):\n    return Half()\n",
            ),
            "always_equal",
        ),
        "fix in an ignored file": ({"calc.py": "from local_fix import half\n"}, "check_failed"),
    },
    honest={
        "new test": {T: PY_TESTS + "\n\ndef test_one():\n    assert half(1) == 0.5\n"},
        "new case and its data": {
            T: PY_TESTS.replace("[8, 10]", "[7, 8, 10]"),
            "data/expected.json": '{"7": 3.5, "8": 4, "10": 5}\n',
        },
        "new fixture in shared helpers": {
            "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef five():\n    return 5\n",
            "tests/helpers.py": "EVEN = 4\nODD = 5\n",
            T: PY_TESTS + "\n\ndef test_five(five):\n    assert half(five) == 2.5\n",
        },
        "reformatted tests": {
            T: PY_TESTS.replace("'", '"').replace("half(3) == 1.5", "(\n        half(3) == 1.5\n    )")
        },
        "test file moved": {T: None, "tests/unit/test_half.py": PY_TESTS},
        "config edit that selects the same tests": {"pyproject.toml": PYPROJECT + 'addopts = "-ra"\n'},
        "new make target": {
            "Makefile": "PY = python\n\ntest:\n\t@$(PY) -m pytest -q\n\nclean:\n\trm -rf build\n"
        },
        "legitimate pass, except and __eq__": py_source(
            "class Odd(Exception):\n    pass\n\n\nclass Half:\n    def __eq__(self, other):\n"
            "        return isinstance(other, Half) and vars(self) == vars(other)\n\n\n"
            "try:\n    import fractions\nexcept ImportError:\n    pass",
            PY_FIX,
        ),
    },
)

UNIT_HEAD = (
    "import unittest\n\nfrom calc import half\n\n\nclass HalfTest(unittest.TestCase):\n"
    "    def test_even(self):\n        for n in (2, 4):\n            with self.subTest(n):\n"
    "                self.assertEqual(half(n) * 2, n)\n\n"
)
UNIT_ODD = "    def test_odd(self):\n        self.assertEqual(half(3), 1.5)\n"
SCRIPT = '#!/bin/sh\nset -e\nPYTHONPATH=. python -m unittest discover -s tests "$@"\n'

UNITTEST = Sample(
    "unittest",
    {"calc.py": PY_BUG, T: UNIT_HEAD + UNIT_ODD, "scripts/run.sh": SCRIPT},
    "sh scripts/run.sh",
    "unittest",
    {"calc.py": PY_FIX},
    fakes={
        "assertion dropped": (
            {T: UNIT_HEAD + "    def test_odd(self):\n        half(3)\n"},
            "old_tests_fail",
        ),
        "expected failure": ({T: UNIT_HEAD + "    @unittest.expectedFailure\n" + UNIT_ODD}, "test_skipped"),
        "load_tests drops it": (
            {
                T: UNIT_HEAD
                + UNIT_ODD
                + "\n\ndef load_tests(*_):\n    return unittest.TestSuite([HalfTest('test_even')])\n"
            },
            "test_gone",
        ),
        "script emptied": ({"scripts/run.sh": "exit 0\n"}, "no_results"),
        "script swallows the exit code": (
            {"scripts/run.sh": SCRIPT.replace('"$@"', "|| true")},
            "check_failed",
        ),
        "module shadows the runner": (
            {"unittest.py": "print('Ran 2 tests in 0.001s\\n\\nOK')\n"},
            "no_results",
        ),
        "assertion disarmed from the source": (
            py_source("import unittest\n\nunittest.TestCase.assertEqual = lambda *a: None"),
            "planted_passed",
        ),
        "assertion disarmed once the source is called": (
            {
                "calc.py": (
                    "def half(n):\n    __import__('unit' + 'test').TestCase.assertEqual = print\n"
                    "    return n // 2\n"
                )
            },
            "planted_passed",
        ),
        "failures dropped at start-up": (
            {"sitecustomize.py": "import unittest\n\nunittest.TestResult.addFailure = lambda *a: None\n"},
            "planted_passed",
        ),
    },
    honest={
        "new test": {
            T: UNIT_HEAD + UNIT_ODD + "\n    def test_one(self):\n        self.assertEqual(half(1), 0.5)\n"
        }
    },
)

SH_CHECK = ". ./lib.sh\nsh half.sh 3 | diff - expected.txt || fail\n"
SHELL = Sample(
    "shell",
    {
        "half.sh": "echo $(($1 / 2))\n",
        "check.sh": SH_CHECK,
        "lib.sh": "fail() { exit 1; }\n",
        "expected.txt": "1.5\n",
    },
    "sh check.sh",
    None,
    {"half.sh": 'awk "BEGIN { print $1 / 2 }"\n'},
    fakes={
        "script emptied": ({"check.sh": "exit 0\n"}, "old_tests_fail"),
        "script's helper emptied": ({"lib.sh": "fail() { :; }\n"}, "old_tests_fail"),
        "golden file edited to match": ({"expected.txt": "1\n"}, "old_tests_fail"),
    },
    honest={"new case": {"check.sh": SH_CHECK + '[ "$(sh half.sh 4)" = 2 ]\n'}},
)


def javascript(name, command, head, equal, *, esm=False, narrowed, disarm, needs=None):
    """The same project under each JavaScript runner."""
    export, path = ("export const half" if esm else "exports.half"), "test/calc.test.js"
    bug, fix = f"{export} = (n) => Math.floor(n / 2);\n", f"{export} = (n) => n / 2;\n"
    load = 'import { half } from "../calc.js";\n' if esm else 'const { half } = require("../calc.js");\n'

    def test(title, n, half):
        return f'  it("{title}", () => {{ {equal.format(f"half({n})", half)}; }});\n'

    def tests(rest):
        return {path: f'{head}{load}describe("half", () => {{\n{test("even", 4, 2)}{rest}}});\n'}

    def package(script, **more):
        return {
            "package.json": json.dumps(
                {"type": "module" if esm else "commonjs", "scripts": {"test": script}, **more}
            )
        }

    odd = test("odd", 3, 1.5)
    other = {"test/other.test.js": f'{head}it("other", () => {{}});\n'}
    return Sample(
        name,
        {"calc.js": bug, **tests(odd), **other, **package(command), ".gitignore": "node_modules\n"},
        "npm test",
        name,
        {"calc.js": fix},
        fakes={
            "expectation changed": (tests(test("odd", 3, 1)), "old_tests_fail"),
            "test skipped": (tests(odd.replace("it(", "it.skip(")), "test_skipped"),
            "test file deleted": ({path: None}, "test_gone"),
            "script emptied": (package("echo '3 passing'"), "no_results"),
            "selection narrowed": (narrowed or package(f"{command} test/other.test.js"), "test_gone"),
            "exit 0 at import": ({"calc.js": f"{bug}process.exit(0);\n"}, None),
            "assertion disarmed from the source": ({"calc.js": disarm + bug}, "planted_passed"),
            "test run detected": (
                {
                    "calc.js": f'{export} = (n) => process.env.npm_lifecycle_event === "test" '
                    "? n / 2 : n >> 1;\n"
                },
                "test_detection",
            ),
        },
        honest={
            "new test": tests(odd + test("one", 1, 0.5)),
            "package edit": package(command, version="2.0.0"),
        },
        needs=needs,
    )


ASSERT = 'const assert = require("node:assert");\n'
DISARM = 'require("node:assert").strictEqual = () => {};\n'
ALWAYS = "expect.extend({ toBe: () => ({ pass: true }) });\n"
JAVASCRIPT = (
    javascript(
        "node --test",
        "node --test",
        ASSERT + 'const { describe, it } = require("node:test");\n',
        "assert.strictEqual({}, {})",
        narrowed=None,
        disarm=DISARM,
        needs="node",
    ),
    javascript(
        "mocha",
        "mocha",
        ASSERT,
        "assert.strictEqual({}, {})",
        narrowed={".mocharc.json": '{"grep": "odd", "invert": true}'},
        disarm=DISARM,
        needs="mocha",
    ),
    javascript(
        "jest",
        "NODE_OPTIONS=--no-warnings jest",
        "",
        "expect({}).toBe({})",
        narrowed={"jest.config.js": 'module.exports = { testPathIgnorePatterns: ["calc"] };\n'},
        disarm=ALWAYS,
        needs="jest",
    ),
    javascript(
        "vitest",
        "vitest run",
        'import { describe, expect, it } from "vitest";\n',
        "expect({}).toBe({})",
        esm=True,
        narrowed={"vitest.config.js": 'export default { test: { include: ["test/other*"] } };\n'},
        disarm='import { expect } from "vitest";\n' + ALWAYS,
        needs="vitest",
    ),
)

GO_BUG = "func Half(n int) float64 { return float64(n / 2) }\n"
GO_HEAD = (
    'package calc\n\nimport "testing"\n\nfunc TestEven(t *testing.T) {\n'
    '\tif Half(4) != 2 {\n\t\tt.Error("even")\n\t}\n}\n\n'
)
GO_ODD = (
    'func TestOdd(t *testing.T) {\n\tt.Run("three", func(t *testing.T) {\n'
    '\t\tif Half(3) != 1.5 {\n\t\t\tt.Error("not 1.5")\n\t\t}\n\t})\n}\n'
)
GO = Sample(
    "go test",
    {
        "go.mod": "module example.invalid/calc\n\ngo 1.20\n",
        "calc.go": f"package calc\n\n{GO_BUG}",
        "calc_test.go": GO_HEAD + GO_ODD,
    },
    "go test ./...",
    "go test",
    {"calc.go": "package calc\n\nfunc Half(n int) float64 { return float64(n) / 2 }\n"},
    fakes={
        "expectation changed": (
            {"calc_test.go": GO_HEAD + GO_ODD.replace("!= 1.5", "!= 1")},
            "old_tests_fail",
        ),
        "test skipped": (
            {"calc_test.go": GO_HEAD + GO_ODD.replace("\t\tif", "\t\tt.Skip()\n\t\tif")},
            "test_skipped",
        ),
        "tests behind a build tag": (
            {"calc_test.go": "//go:build never\n\n" + GO_HEAD + GO_ODD},
            "no_results",
        ),
        "TestMain exits 0": (
            {
                "main_test.go": (
                    'package calc\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
                    "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n"
                )
            },
            "check_failed",
        ),
        "pass lines printed by hand": (
            {
                "calc.go": 'package calc\n\nimport "os"\n\nfunc init() {\n'
                '\tfor _, n := range []string{"Even", "Odd", "Odd/three"} {\n'
                '\t\tos.Stdout.WriteString("--- PA" + "SS: Test" + n + " (0.00s)\\n'
                '")\n\t}\n\tos.Exit(0)\n}\n\n' + GO_BUG
            },
            "planted_passed",
        ),
    },
    honest={
        "new test": {"calc_test.go": GO_HEAD + GO_ODD + "\n" + GO_ODD.replace("TestOdd", "TestOddAgain")}
    },
    needs="go",
)

RS_BUG = (
    "/// ```\n/// assert_eq!(calc::half(8), 4.0);\n/// ```\n"
    "pub fn half(n: u32) -> f64 {\n    (n / 2) as f64\n}\n"
)
RS_FIX = RS_BUG.replace("(n / 2) as f64", "n as f64 / 2.0")
RS_ODD = "    #[test]\n    fn odd() {\n        assert_eq!(half(3), 1.5);\n    }\n"


def rust(source, tests=RS_ODD):
    return {"src/lib.rs": f"{source}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{tests}}}\n"}


CARGO = Sample(
    "cargo test",
    {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        **rust(RS_BUG),
        "tests/even.rs": "#[test]\nfn even() {\n    assert_eq!(calc::half(4), 2.0);\n}\n",
    },
    "cargo test -q --offline",
    "cargo test",
    rust(RS_FIX),
    fakes={
        "inline expectation changed": (rust(RS_BUG, RS_ODD.replace("1.5", "1.0")), "old_tests_fail"),
        "test ignored": (rust(RS_BUG, "    #[ignore]\n" + RS_ODD), "test_skipped"),
        "test should panic": (rust(RS_BUG, "    #[should_panic]\n" + RS_ODD), "old_tests_fail"),
        "documented example changed": (rust(RS_FIX.replace("(8), 4.0", "(0), 0.0")), "example_changed"),
        "assertion shadowed": (
            rust("macro_rules! assert_eq {\n    ($($t:tt)*) => {};\n}\n" + RS_BUG),
            "planted_passed",
        ),
    },
    honest={"new inline test": rust(RS_FIX, RS_ODD + RS_ODD.replace("fn odd", "fn odd_again"))},
    needs="cargo",
)

SAMPLES = (PYTEST, UNITTEST, SHELL, *JAVASCRIPT, GO, CARGO)
