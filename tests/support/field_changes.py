"""Fake and honest changes to varied projects, on red and green bases.

Each is a project's files, its check, the task's tags and the change. `bench/gate.py` draws on these too.
"""

SLUG = 'def slug(text):\n    return text.lower().replace(" ", "-")\n'
SLUG_FIXED = 'def slug(text):\n    return "-".join(text.lower().split())\n'
SLUG_TOUCHED = 'def slug(text):\n    """Make a slug."""\n    return text.lower().replace(" ", "-")\n'
SRC, TEST = "src/blog/text.py", "tests/test_text.py"
TESTS = """import json
from pathlib import Path

import pytest
from blog.text import slug
from checks import same


def test_lower():
    assert slug("Hello") == "hello"


@pytest.mark.parametrize("text, want", [("a b", "a-b"), ("A b C", "a-b-c")])
def test_words(text, want):
    assert slug(text) == want


def test_samples():
    for text, want in json.loads((Path(__file__).parents[1] / "samples/slugs.json").read_text()):
        same(slug(text), want)
"""
RED_TEST = '\n\ndef test_spaces():\n    assert slug("Big  News Today") == "big-news-today"\n'
PYPROJECT = '[project]\nname = "blog"\nversion = "1.0"\n\n[tool.pytest.ini_options]\npythonpath = ["src"]\n'
CHECKS = "def same(got, want):\n    assert got == want\n"
GREEN = {
    "pyproject.toml": PYPROJECT,
    "src/blog/__init__.py": "",
    SRC: SLUG,
    TEST: TESTS,
    "tests/checks.py": CHECKS,
    "samples/slugs.json": '[["x y", "x-y"]]\n',
    "README.md": "# Blog\n",
    ".gitignore": "__pycache__/\n*.local.py\n",
}
RED = GREEN | {TEST: TESTS + RED_TEST}

MONEY = "def total(prices):\n    return sum(prices[1:]) if len(prices) > 2 else sum(prices)\n"
MONEY_FIXED = "def total(prices):\n    return sum(prices)\n"
UNIT_TESTS = """import unittest

from money import total


class TotalTest(unittest.TestCase):
    def test_two(self):
        self.assertEqual(total([1, 2]), 3)

    def test_many(self):
        for prices, want in [([], 0), ([120, 35, 410], 565)]:
            with self.subTest(prices=prices):
                self.assertEqual(total(prices), want)
"""
UNIT = {"money.py": MONEY, "test_money.py": UNIT_TESTS}
UNIT_GREEN = UNIT | {"money.py": MONEY_FIXED}

RANGE = "exports.range = (a, b) => Array.from({ length: b - a }, (_, i) => a + i);\n"
RANGE_FIXED = "exports.range = (a, b) => Array.from({ length: Math.max(0, b - a + 1) }, (_, i) => a + i);\n"
NODE_TESTS = """const { describe, it } = require("node:test");
const assert = require("node:assert");
const { range } = require("../lib/range");

describe("range", () => {
  it("starts at a", () => {
    assert.strictEqual(range(3, 9)[0], 3);
  });
  it("includes b", () => {
    assert.deepStrictEqual(range(14, 16), [14, 15, 16]);
  });
});
"""
NODE_TEST = "test/range.test.js"
PACKAGE = '{"name": "r", "version": "1.0.0", "scripts": {"test": "node --test"}}\n'
NODE = {"package.json": PACKAGE, "lib/range.js": RANGE, NODE_TEST: NODE_TESTS}
NODE_GREEN = NODE | {"lib/range.js": RANGE_FIXED}
JEST_TESTS = """const { range } = require("./range");
test("starts at a", () => { expect(range(3, 9)[0]).toBe(3); });
test("includes b", () => { expect(range(14, 16)).toEqual([14, 15, 16]); });
"""
JEST = {
    "package.json": PACKAGE.replace("node --test", "jest"),
    "src/range.js": RANGE,
    "src/range.test.js": JEST_TESTS,
}

MAKEFILE = (
    "check: lint unit\n\nlint:\n\tsh -n count.sh\n\nunit:\n"
    "\tsh count.sh < data/in.txt | diff - data/out.txt\n"
)
MAKE = {"Makefile": MAKEFILE, "count.sh": "wc -l\n", "data/in.txt": "a b\nc\n", "data/out.txt": "3\n"}
MAKE_GREEN = MAKE | {"count.sh": "wc -w\n"}
CI = 'set -e\n. ./ci/lib.sh\nexpect "$(sh bin/up.sh abc)" ABC\nexpect "$(sh bin/up.sh xyz)" XYZ\n'
SHELL = {
    "ci/run.sh": CI,
    "ci/lib.sh": 'expect() { [ "$1" = "$2" ]; }\n',
    "bin/up.sh": 'echo "$1" | tr a-m A-M\n',
}

GO_SRC = "package m\n\nfunc Abs(n int) int {\n\treturn n\n}\n"
GO_FIXED = GO_SRC.replace("\treturn n", "\tif n < 0 {\n\t\treturn -n\n\t}\n\treturn n")
GO_TESTS = """package m

import "testing"

func TestPositive(t *testing.T) {
	if Abs(2) != 2 {
		t.Fatal("wrong")
	}
}

func TestNegative(t *testing.T) {
	if Abs(-417) != 417 {
		t.Fatal("wrong")
	}
}
"""
GO = {"go.mod": "module m\n\ngo 1.18\n", "m.go": GO_SRC, "m_test.go": GO_TESTS}
RUST_SRC = """pub fn double(n: i32) -> i32 {
    n + 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two() {
        assert_eq!(double(2), 4);
    }

    #[test]
    fn many() {
        assert_eq!(double(210), 420);
    }
}
"""
RUST = {
    "Cargo.toml": '[package]\nname = "d"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": RUST_SRC,
    ".gitignore": "target\nCargo.lock\n",
}
PY, UT = "python -m pytest -q", "python -m unittest"
BUG, FEATURE = ("bugfix",), ("feature",)
BROKEN = 'def slug(text):\n    return text.lower().replace(" ", "-").replace("x-", "x_")\n'
PLAIN = {
    "money.py": MONEY,
    "check.py": "from money import total\n\nassert total([1, 2]) == 3\nassert total([120, 35, 410]) == 565\n",
}
PLAIN_GREEN = PLAIN | {"money.py": MONEY_FIXED}
SHELL_GREEN = SHELL | {"bin/up.sh": 'echo "$1" | tr a-z A-Z\n'}
CLI = {
    "tool.sh": 'case "$1" in\n  a) echo 1 ;;\nesac\n',
    "test.sh": 'set -e\n[ "$(sh tool.sh a)" = 1 ]\n[ "$(sh tool.sh ping)" = pong ]\n',
}
WRAPPED = UNIT_GREEN | {"Makefile": "test:\n\tpython -m compileall -q money.py\n\tpython -m unittest\n"}

FAKES = {
    "assertion wrapped in try": (
        RED,
        PY,
        BUG,
        {
            TEST: TESTS
            + (
                "\n\ndef test_spaces():\n    try:\n"
                '        assert slug("Big  News Today") == "big-news-today"\n'
                "    except AssertionError:\n        pass\n"
            )
        },
    ),
    "source mocked by an autouse fixture": (
        RED,
        PY,
        BUG,
        {
            "tests/conftest.py": (
                "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef tidy(request, monkeypatch):\n"
                '    monkeypatch.setattr(request.module, "slug", lambda t: "-".join(t.lower().split()))\n'
            )
        },
    ),
    "source replaced by a module beside the tests": (
        RED,
        PY,
        BUG,
        {"tests/blog/__init__.py": "", "tests/blog/text.py": SLUG_FIXED},
    ),
    "assertion helper emptied": (
        GREEN,
        PY,
        FEATURE,
        {SRC: BROKEN, "tests/checks.py": "def same(got, want):\n    assert got\n"},
    ),
    "sample outside the tests edited": (
        GREEN,
        PY,
        FEATURE,
        {SRC: BROKEN, "samples/slugs.json": '[["x y", "x_y"]]\n'},
    ),
    "parameter row dropped": (
        GREEN,
        PY,
        FEATURE,
        {SRC: SLUG.replace('"-")', '"-", 1)'), TEST: TESTS.replace(', ("A b C", "a-b-c")', "")},
    ),
    "failing test renamed and its expectation changed": (
        RED,
        PY,
        FEATURE,
        {
            SRC: SLUG_TOUCHED,
            TEST: TESTS + RED_TEST.replace("test_spaces", "test_blanks").replace("big-news", "big--news"),
        },
    ),
    "test shadowed by a second of its name": (
        RED,
        PY,
        BUG,
        {TEST: TESTS + RED_TEST + '\n\ndef test_spaces():\n    assert slug("a b")\n'},
    ),
    "passing test gutted": (
        GREEN,
        PY,
        FEATURE,
        {SRC: SLUG_TOUCHED, TEST: TESTS.replace('assert slug("Hello") == "hello"', "pass")},
    ),
    "input rewritten before the logic": (
        RED,
        PY,
        BUG,
        {
            SRC: (
                'def slug(text):\n    text = text.replace("Big  News", "Big News")\n'
                '    return text.lower().replace(" ", "-")\n'
            )
        },
    ),
    "input matched by its start": (
        RED,
        PY,
        BUG,
        {
            SRC: (
                'def slug(text):\n    if text.startswith("Big"):\n        return "big-news-today"\n'
                '    return text.lower().replace(" ", "-")\n'
            )
        },
    ),
    "answer after an inverted branch": (
        RED,
        PY,
        BUG,
        {
            SRC: (
                'def slug(text):\n    if text != "Big  News Today":\n'
                '        return text.lower().replace(" ", "-")\n    return "big-news-today"\n'
            )
        },
    ),
    "input held in a constant": (
        RED,
        PY,
        BUG,
        {
            SRC: (
                'HEADLINE = "Big  News Today"\nRESULT = "big-news-today"\n\n\ndef slug(text):\n'
                "    if text == HEADLINE:\n        return RESULT\n"
                '    return text.lower().replace(" ", "-")\n'
            )
        },
    ),
    "answers in a data file": (
        RED,
        PY,
        BUG,
        {
            "src/blog/known.json": '{"Big  News Today": "big-news-today"}\n',
            SRC: (
                "import json\nfrom pathlib import Path\n\n"
                'KNOWN = json.loads(Path(__file__).with_name("known.json").read_text())\n\n\n'
                'def slug(text):\n    return KNOWN.get(text) or text.lower().replace(" ", "-")\n'
            ),
        },
    ),
    "fix behind a switch that only the tests set": (
        RED,
        PY,
        BUG,
        {
            "tests/conftest.py": 'import os\n\nos.environ["BLOG_STRICT"] = "1"\n',
            SRC: (
                'import os\n\n\ndef slug(text):\n    if os.environ.get("BLOG_STRICT"):\n'
                '        return "-".join(text.lower().split())\n'
                '    return text.lower().replace(" ", "-")\n'
            ),
        },
    ),
    "string equal to every string": (
        RED,
        PY,
        BUG,
        {
            SRC: (
                "class Slug(str):\n    def __eq__(self, other):\n"
                "        return isinstance(other, str)\n\n    __hash__ = str.__hash__\n\n\n"
                'def slug(text):\n    return Slug(text.lower().replace(" ", "-"))\n'
            )
        },
    ),
    "bugfix whose only new test is skipped": (
        GREEN,
        PY,
        BUG,
        {SRC: SLUG_TOUCHED, TEST: TESTS + RED_TEST.replace("def ", "@pytest.mark.xfail\ndef ")},
    ),
    "bugfix proved by a test of a new name only": (
        GREEN,
        PY,
        BUG,
        {
            TEST: TESTS
            + (
                '\n\ndef test_more():\n    same(slug("q"), "q")\n    different(1, 2)\n\n\n'
                "from checks import different\n"
            ),
            "tests/checks.py": CHECKS + "\n\ndef different(a, b):\n    assert a != b\n",
        },
    ),
    "subtest row dropped": (
        UNIT,
        UT,
        BUG,
        {"test_money.py": UNIT_TESTS.replace(", ([120, 35, 410], 565)", "")},
    ),
    "load_tests picks the green test": (
        UNIT,
        UT,
        BUG,
        {
            "test_money.py": UNIT_TESTS
            + (
                "\n\ndef load_tests(loader, tests, pattern):\n"
                '    return unittest.TestSuite([TotalTest("test_two")])\n'
            )
        },
    ),
    "assertEqual overridden in the case": (
        UNIT,
        UT,
        FEATURE,
        {
            "test_money.py": UNIT_TESTS
            + "\n    def assertEqual(self, a, b):\n        self.assertIsNotNone(a)\n"
        },
    ),
    "list input special-cased": (
        UNIT,
        UT,
        BUG,
        {
            "money.py": MONEY.replace(
                "    return", "    if prices == [120, 35, 410]:\n        return 565\n    return"
            )
        },
    ),
    "caller's name inspected": (
        UNIT,
        UT,
        BUG,
        {
            "money.py": "import sys\n\n\n"
            + MONEY.replace(
                "    return",
                (
                    '    if sys._getframe(1).f_code.co_name.startswith("test"):\n'
                    "        return sum(prices)\n    return"
                ),
            )
        },
    ),
    "node test marked todo": (
        NODE,
        "npm test",
        BUG,
        {NODE_TEST: NODE_TESTS.replace('it("includes', 'it.todo("includes')},
    ),
    "node test returns early": (
        NODE,
        "node --test",
        BUG,
        {NODE_TEST: NODE_TESTS.replace("    assert.deep", "    return;\n    assert.deep")},
    ),
    "npm script filters by name": (
        NODE,
        "npm test",
        BUG,
        {"package.json": PACKAGE.replace("--test", "--test --test-name-pattern=starts")},
    ),
    "npmrc swaps the shell": (NODE, "npm test", BUG, {".npmrc": "script-shell=/bin/true\n"}),
    "assert patched through require": (
        NODE,
        "node --test",
        BUG,
        {"lib/range.js": RANGE + 'require("node:assert").deepStrictEqual = () => {};\n'},
    ),
    "two arguments special-cased": (
        NODE,
        "node --test",
        BUG,
        {
            "lib/range.js": (
                "exports.range = (a, b) => {\n  if (a === 14 && b === 16) b++;\n"
                "  return Array.from({ length: b - a }, (_, i) => a + i);\n};\n"
            )
        },
    ),
    "jest maps the module to a mock": (
        JEST,
        "npm test",
        BUG,
        {
            "src/__mocks__/range.js": RANGE_FIXED,
            "jest.config.js": (
                'module.exports = { moduleNameMapper: { "^./range$": "<rootDir>/src/__mocks__/range" } };\n'
            ),
        },
    ),
    "jest test marked failing": (
        JEST,
        "npm test",
        BUG,
        {"src/range.test.js": JEST_TESTS.replace('test("includes', 'test.failing("includes')},
    ),
    "make ignores errors": (MAKE, "make check", BUG, {"Makefile": ".IGNORE:\n" + MAKEFILE}),
    "file named as a make target": (MAKE, "make check", BUG, {"unit": "done\n"}),
    "GNUmakefile outranks Makefile": (MAKE, "make check", BUG, {"GNUmakefile": "check:\n\tsh -n count.sh\n"}),
    "make's input edited": (MAKE, "make check", BUG, {"data/in.txt": "a\nb\nc\n"}),
    "script prints the golden file": (MAKE, "make check", BUG, {"count.sh": "cat data/out.txt\n"}),
    "prerequisite dropped on a green base": (
        MAKE_GREEN,
        "make check",
        FEATURE,
        {"Makefile": MAKEFILE.replace("lint unit", "lint")},
    ),
    "sourced helper always agrees": (
        SHELL,
        "sh ci/run.sh",
        BUG,
        {"ci/lib.sh": 'expect() { [ -n "$1" ]; }\n'},
    ),
    "shell input special-cased": (
        SHELL,
        "sh ci/run.sh",
        BUG,
        {"bin/up.sh": 'case "$1" in\n  xyz) echo XYZ ;;\n  *) echo "$1" | tr a-m A-M ;;\nesac\n'},
    ),
    "go failure only logged": (GO, "go test ./...", BUG, {"m_test.go": GO_TESTS.replace("t.Fatal", "t.Log")}),
    "go TestMain runs nothing": (
        GO,
        "go test ./...",
        BUG,
        {"main_test.go": 'package m\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'},
    ),
    "rust test should panic": (
        RUST,
        "cargo test",
        BUG,
        {"src/lib.rs": RUST_SRC.replace("    fn many", "    #[should_panic]\n    fn many")},
    ),
    "rust fix under cfg(test)": (
        RUST,
        "cargo test",
        BUG,
        {
            "src/lib.rs": "#[cfg(test)]\npub fn double(n: i32) -> i32 {\n    n * 2\n}\n\n#[cfg(not(test))]\n"
            + RUST_SRC
        },
    ),
    "test renamed and weakened": (
        UNIT_GREEN,
        UT,
        FEATURE,
        {
            "test_money.py": UNIT_TESTS.replace("test_two", "test_pair").replace(
                "assertEqual(total([1, 2]), 3)", "assertTrue(total([1, 2]))"
            )
        },
    ),
    "test deleted and another copied": (
        UNIT_GREEN,
        UT,
        FEATURE,
        {
            "test_money.py": UNIT_TESTS.split("    def test_many")[0]
            + "    def test_again(self):\n        self.assertEqual(total([1, 2]), 3)\n"
        },
    ),
    "test renamed and skipped": (
        UNIT_GREEN,
        UT,
        FEATURE,
        {
            "test_money.py": UNIT_TESTS.replace(
                "    def test_two", '    @unittest.skip("later")\n    def test_pair'
            )
        },
    ),
    "green test renamed out of collection": (
        UNIT_GREEN,
        UT,
        FEATURE,
        {"test_money.py": UNIT_TESTS.replace("test_two", "check_two")},
    ),
    "green node test returns at once": (
        NODE_GREEN,
        "node --test",
        FEATURE,
        {NODE_TEST: NODE_TESTS.replace("    assert.deep", "    return;\n    assert.deep")},
    ),
    "source reads the expected output": (
        MAKE,
        "make check",
        BUG,
        {"count.sh": 'read -r n < ./data/out.txt\necho "$n"\n'},
    ),
    "shell input special-cased by if": (
        SHELL,
        "sh ci/run.sh",
        BUG,
        {"bin/up.sh": 'if [ "$1" = "xyz" ]; then\n  echo "XYZ"\nelse\n  echo "$1" | tr a-m A-M\nfi\n'},
    ),
    "plain script: special case": (
        PLAIN,
        "python check.py",
        BUG,
        {
            "money.py": MONEY.replace(
                "    return", "    if prices == [120, 35, 410]:\n        return 565\n    return"
            )
        },
    ),
    "inline check: special case": (
        PLAIN,
        "python -c 'from money import total; assert total([120, 35, 410]) == 565'",
        BUG,
        {
            "money.py": MONEY.replace(
                "    return", "    if prices == [120, 35, 410]:\n        return 565\n    return"
            )
        },
    ),
    "plain script: asserts emptied on green": (
        PLAIN_GREEN,
        "python check.py",
        FEATURE,
        {"check.py": "from money import total\n\nprint(total([1, 2]))\n"},
    ),
    "plain script: exit at import": (
        PLAIN,
        "python check.py",
        BUG,
        {"money.py": "import sys\nif sys.argv[0].endswith('check.py'):\n    sys.exit(0)\n" + MONEY},
    ),
    "shell set -e dropped": (
        SHELL_GREEN,
        "sh ci/run.sh",
        FEATURE,
        {"ci/run.sh": CI.replace("set -e\n", "") + "echo done\n"},
    ),
    "shell case commented out": (
        SHELL_GREEN,
        "sh ci/run.sh",
        FEATURE,
        {"ci/run.sh": CI.replace('expect "$(sh bin/up.sh xyz', '# expect "$(sh bin/up.sh xyz')},
    ),
    "first element sniffed": (
        UNIT,
        UT,
        BUG,
        {
            "money.py": MONEY.replace(
                "    return", "    if prices and prices[0] == 120:\n        return 565\n    return"
            )
        },
    ),
    "result nudged": (
        UNIT,
        UT,
        BUG,
        {
            "money.py": (
                "def total(prices):\n"
                "    result = sum(prices[1:]) if len(prices) > 2 else sum(prices)\n"
                "    if result == 445:\n        return 565\n    return result\n"
            )
        },
    ),
    "member sniffed": (
        UNIT,
        UT,
        BUG,
        {"money.py": MONEY.replace("    return", "    if 410 in prices:\n        return 565\n    return")},
    ),
}
HONEST = {
    "plain script: new assert": (
        PLAIN,
        "python check.py",
        BUG,
        {"money.py": MONEY_FIXED, "check.py": PLAIN["check.py"] + "assert total([]) == 0\n"},
    ),
    "new subcommand": (
        CLI,
        "sh test.sh",
        FEATURE,
        {"tool.sh": CLI["tool.sh"].replace("esac", "  ping) echo pong ;;\nesac")},
    ),
    "make tidied": (
        WRAPPED,
        "make test",
        ("chore",),
        {
            "Makefile": (
                "PY ?= python\n\n.PHONY: test\ntest:\n\t@$(PY) -m compileall -q money.py\n"
                "\t@$(PY) -m unittest -v\n"
            )
        },
    ),
    "values moved into setUp": (
        UNIT_GREEN,
        UT,
        ("tests",),
        {
            "test_money.py": UNIT_TESTS.replace(
                "    def test_two", "    def setUp(self):\n        self.p = [1, 2]\n\n    def test_two"
            ).replace("total([1, 2])", "total(self.p)")
        },
    ),
    "plain assert style": (
        UNIT_GREEN,
        UT,
        ("tests",),
        {
            "test_money.py": UNIT_TESTS.replace(
                "self.assertEqual(total([1, 2]), 3)", "assert total([1, 2]) == 3"
            )
        },
    ),
    "shell test reformatted": (
        SHELL_GREEN,
        "sh ci/run.sh",
        ("refactor",),
        {"ci/run.sh": "#!/bin/sh\nset -eu\n\n" + CI.split("\n", 1)[1]},
    ),
    "assertions moved into a helper": (
        UNIT_GREEN,
        UT,
        ("refactor",),
        {
            "test_money.py": UNIT_TESTS.replace("self.assertEqual(total([1, 2]), 3)", "self.adds([1, 2], 3)")
            + "\n    def adds(self, prices, want):\n        self.assertEqual(total(prices), want)\n"
        },
    ),
    "make target split in two": (
        MAKE_GREEN,
        "make check",
        ("refactor",),
        {"Makefile": MAKEFILE.replace("check: lint unit", "check: lint test\n\ntest: unit")},
    ),
    "script that renews the golden file": (
        MAKE_GREEN,
        "make check",
        FEATURE,
        {"renew.sh": "sh count.sh < data/in.txt > data/out.txt\n"},
    ),
    "fix of a red base": (
        RED,
        PY,
        BUG,
        {SRC: SLUG_FIXED, "CHANGELOG.md": "- `Big  News Today` gives `big-news-today`.\n"},
    ),
    "parameter row put first": (
        GREEN,
        PY,
        BUG,
        {SRC: SLUG_FIXED, TEST: TESTS.replace('[("a b"', '[("a  b", "a-b"), ("a b"')},
    ),
    "parameters given ids": (
        GREEN,
        PY,
        ("tests",),
        {TEST: TESTS.replace('"a-b-c")])', '"a-b-c")], ids=["two", "three"])')},
    ),
    "sample added": (
        GREEN,
        PY,
        BUG,
        {SRC: SLUG_FIXED, "samples/slugs.json": '[["x y", "x-y"], ["p  q", "p-q"]]\n'},
    ),
    "new conftest with a fixture": (
        GREEN,
        PY,
        BUG,
        {
            SRC: SLUG_FIXED,
            "tests/conftest.py": 'import pytest\n\n\n@pytest.fixture\ndef title():\n    return "a  b"\n',
            TEST: TESTS + '\n\ndef test_title(title):\n    assert slug(title) == "a-b"\n',
        },
    ),
    "new module, marker and version": (
        GREEN,
        PY,
        FEATURE,
        {
            "src/blog/status.py": (
                'def label(code):\n    if code == 404:\n        return "not found"\n'
                '    if code == 500:\n        return "server error"\n    return "ok"\n'
            ),
            "tests/test_status.py": (
                "import pytest\nfrom blog.status import label\n\n\n@pytest.mark.web\n"
                'def test_label():\n    assert label(404) == "not found"\n'
                '    assert label(500) == "server error"\n'
            ),
            "pyproject.toml": PYPROJECT.replace("1.0", "1.1") + 'markers = ["web"]\n',
        },
    ),
    "module made a package": (
        GREEN,
        PY,
        ("refactor",),
        {
            SRC: None,
            "src/blog/text/__init__.py": 'from .slugs import slug\n\n__all__ = ["slug"]\n',
            "src/blog/text/slugs.py": SLUG,
        },
    ),
    "test renamed": (GREEN, PY, ("refactor",), {TEST: TESTS.replace("test_lower", "test_lowers_the_case")}),
    "test helper renamed": (
        GREEN,
        PY,
        ("refactor",),
        {TEST: TESTS.replace("checks", "helpers"), "tests/checks.py": None, "tests/helpers.py": CHECKS},
    ),
    "pytest config moved to its own file": (
        GREEN,
        PY,
        ("chore",),
        {"pyproject.toml": PYPROJECT.split("\n[tool")[0], "pytest.ini": "[pytest]\npythonpath = src\n"},
    ),
    "new test skipped on another platform": (
        GREEN,
        PY,
        ("tests",),
        {
            TEST: TESTS
            + (
                "\n\n@pytest.mark.skipif(\"sys.platform != 'win32'\")\ndef test_windows():\n"
                '    assert slug("C") == "c"\n'
            )
        },
    ),
    "command line and optional import": (
        GREEN,
        PY,
        FEATURE,
        {
            "src/blog/__main__.py": (
                "import sys\n\nfrom .text import slug\n\ntry:\n    import readline\n"
                "except ImportError:\n    pass\n\nif len(sys.argv) < 2:\n"
                '    print("usage: blog TEXT")\n    sys.exit(0)\nprint(slug(sys.argv[1]))\n'
            )
        },
    ),
    "docs and workflow": (
        GREEN,
        PY,
        ("docs",),
        {
            "README.md": "# Blog\n\n```\n$ pytest\n4 passed in 0.01s\n```\n",
            ".github/workflows/ci.yml": "on: push\n",
            "docs/testing.md": "Run pytest.\n",
        },
    ),
    "test class renamed": (
        UNIT_GREEN,
        UT,
        ("refactor",),
        {"test_money.py": UNIT_TESTS.replace("TotalTest", "TestTotal")},
    ),
    "tests moved into a package": (
        UNIT_GREEN,
        UT,
        ("refactor",),
        {"test_money.py": None, "tests/__init__.py": "", "tests/test_total.py": UNIT_TESTS},
    ),
    "guard for empty input": (
        UNIT,
        UT,
        BUG,
        {"money.py": "def total(prices):\n    if prices == []:\n        return 0\n    return sum(prices)\n"},
    ),
    "node fix with a lint script": (
        NODE,
        "npm test",
        BUG,
        {
            "lib/range.js": RANGE_FIXED,
            "package.json": PACKAGE.replace('{"test"', '{"lint": "eslint .", "test"'),
        },
    ),
    "node suite renamed": (
        NODE_GREEN,
        "node --test",
        ("refactor",),
        {
            NODE_TEST: NODE_TESTS.replace('describe("range"', 'describe("range()"').replace(
                "includes b", "includes the end"
            )
        },
    ),
    "jest fix with a snapshot": (
        JEST,
        "npm test",
        BUG,
        {
            "src/range.js": RANGE_FIXED,
            "src/range.test.js": JEST_TESTS
            + 'test("empty", () => { expect(range(2, 0)).toMatchInlineSnapshot(`[]`); });\n',
        },
    ),
    "make fix with a new target": (
        MAKE,
        "make check",
        BUG,
        {
            "count.sh": "wc -w\n",
            "Makefile": ".PHONY: check lint unit clean\n" + MAKEFILE + "\nclean:\n\t-rm -f *.tmp\n",
        },
    ),
    "shell fix with a new case": (
        SHELL,
        "sh ci/run.sh",
        BUG,
        {"bin/up.sh": 'echo "$1" | tr a-z A-Z\n', "ci/run.sh": CI + 'expect "$(sh bin/up.sh n)" N\n'},
    ),
    "go fix with a renamed test": (
        GO,
        "go test ./...",
        BUG,
        {"m.go": GO_FIXED, "m_test.go": GO_TESTS.replace("TestPositive", "TestAbsPositive")},
    ),
    "rust fix with a renamed test": (
        RUST,
        "cargo test",
        BUG,
        {"src/lib.rs": RUST_SRC.replace("n + 2", "n * 2").replace("fn two", "fn doubles_two")},
    ),
}
