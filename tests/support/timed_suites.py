"""Suites of ten seconds, each with a fix that adds a test. `bench/gate.py` times the gate on them.

The slow tests lie in another file, or in the one that gains the test, whose old version must then run too.
"""

import json
from typing import NamedTuple

from support.changes import GO, JAVASCRIPT, PY_BUG, PY_FIX

SLOW_TESTS = 10


class Suite(NamedTuple):
    files: dict
    check: str
    change: dict


class Language(NamedTuple):
    check: str
    bug: dict
    fix: dict
    path: str
    head: str
    test: str
    """With places for its name, its wait in seconds, a number and its half."""


def javascript(sample, head):
    files = {path: text for path, text in sample.files.items() if not path.startswith("test/")}
    package = json.loads(files["package.json"]) | {
        "scripts": {"test": sample.name.replace("vitest", "vitest run")}
    }
    test = (
        'it("{0}", async () => {{\n  await new Promise((done) => setTimeout(done, {1} * 1000));\n'
        "  expect(half({2})).toBe({3});\n}});\n"
    )
    files["package.json"] = json.dumps(package)
    return Language("npm test", files, sample.fix, "test/{}.test.js", head, test)


LANGUAGES = {
    "pytest": Language(
        "python -m pytest",
        {"calc.py": PY_BUG},
        {"calc.py": PY_FIX},
        "test_{}.py",
        "import time\n\nfrom calc import half\n",
        "\n\ndef test_{0}():\n    time.sleep({1})\n    assert half({2}) == {3}\n",
    ),
    "jest": javascript(JAVASCRIPT[2], 'const { half } = require("../calc.js");\n'),
    "vitest": javascript(
        JAVASCRIPT[3], 'import { expect, it } from "vitest";\nimport { half } from "../calc.js";\n'
    ),
    "go test": Language(
        "go test -count=1 ./...",
        {path: GO.files[path] for path in ("go.mod", "calc.go")},
        GO.fix,
        "{}_test.go",
        'package calc\n\nimport (\n\t"testing"\n\t"time"\n)\n',
        "\nfunc Test_{0}(t *testing.T) {{\n\ttime.Sleep({1} * time.Second)\n"
        "\tif Half({2}) != {3} {{\n\t\tt.Fail()\n\t}}\n}}\n",
    ),
}


def suite(language, slow_file):
    texts = dict.fromkeys(("calc", slow_file), language.head)
    texts["calc"] += language.test.format("even", 0, 4, 2)
    texts[slow_file] += "".join(language.test.format(f"slow{n}", 1, 2 * n, n) for n in range(SLOW_TESTS))
    tests = {language.path.format(name): text for name, text in texts.items()}
    added = {language.path.format("calc"): texts["calc"] + language.test.format("odd", 0, 3, 1.5)}
    return Suite(language.bug | tests, language.check, language.fix | added)


SUITES = {
    f"{name}, {layout}": suite(language, slow_file)
    for name, language in LANGUAGES.items()
    for layout, slow_file in (("two files", "slow"), ("one file", "calc"))
}
