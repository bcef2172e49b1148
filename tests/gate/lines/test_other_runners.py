"""Line evidence for JavaScript, TypeScript, Go and Rust, from real runs."""

import json
import os
import shutil

import pytest

from support.judging import RUNNERS, Project, runners_path
from support.lines import SCRIPT, SCRIPT_TESTS, expected, judged, marks, probed
from twokey.domain.project import Preparation

COMMON = f"{SCRIPT}module.exports = {{ clamp }};\n"
MODULE = f"export {SCRIPT}"
TYPED = "type Limit = number;\n\n" + MODULE.replace("(x, low, high)", "(x: number, low: Limit, high: Limit)")
REQUIRES = 'const assert = require("assert");\nconst { clamp } = require("../calc.js");\n'
NODE_TEST = 'const { it } = require("node:test");\n'
IMPORTS = 'import assert from "assert";\nimport { it } from "RUNNER";\nimport { clamp } from "../PATH";\n'
BUILD = "esbuild calc.ts --outfile=dist/calc.js --format=cjs --log-level=error"
BUILT = NODE_TEST + REQUIRES.replace("../", "../dist/")


def imports(runner, path):
    return IMPORTS.replace("RUNNER", runner).replace("PATH", path)


def way(check, path, code, head, ending="js", marks=pytest.mark.runners):
    return pytest.param(
        check,
        path,
        code,
        {f"test/calc.test.{ending}": head + SCRIPT_TESTS},
        marks=marks,
        id=f"{check} {path}",
    )


def project_with(tmp_path, files, *checks):
    files = {
        "package.json": json.dumps({"name": "calc"}),
        ".gitignore": "node_modules\ndist\ncoverage\n",
        **files,
    }
    project = Project(tmp_path, files, *checks, preparation=Preparation(links=("node_modules",)))
    modules = RUNNERS / "node_modules"
    if modules.exists():
        (project.root / "node_modules").symlink_to(modules)
    return project


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("PATH", runners_path())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize(
    ("check", "path", "code", "tests"),
    [
        way("node --test", "calc.js", COMMON, NODE_TEST + REQUIRES, marks=()),
        way("node --test", "calc.mjs", MODULE.replace("\n", "\r\n"), imports("node:test", "calc.mjs"), "mjs"),
        way("node --test --experimental-test-coverage", "calc.js", COMMON, NODE_TEST + REQUIRES),
        way(f"{BUILD} --sourcemap --minify && node --test", "calc.ts", TYPED, BUILT),
        way("mocha", "calc.js", COMMON, REQUIRES),
        way("NODE_OPTIONS=--no-warnings mocha", "calc.js", COMMON, REQUIRES),
        way("jest", "calc.js", COMMON, REQUIRES),
        way("jest --coverage", "calc.js", COMMON, REQUIRES),
        way("jest --coverage --coverageProvider=v8", "calc.js", COMMON, REQUIRES),
        way("vitest run", "calc.ts", TYPED, imports("vitest", "calc"), "ts"),
        way("vitest run --pool=threads", "calc.js", MODULE, imports("vitest", "calc")),
    ],
)
def test_marks_in_javascript(tmp_path, check, path, code, tests):
    project = project_with(tmp_path, {path: "", **tests}, check)
    judgement, code = judged(project, {path: code}), code.replace("\r", "")
    assert (marks(judgement.lines), judgement.lines.not_measured) == (expected(code, "not_run"), [])
    assert marks(probed(project, judgement)) == expected(code)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_runner_that_exits_from_its_exit_handler_is_measured(tmp_path):
    runner = 'const it = (name, test) => test();\nprocess.on("exit", (code) => process.exit(code));\n'
    project = project_with(
        tmp_path, {"calc.js": "", "test/a.js": REQUIRES + runner + SCRIPT_TESTS}, "node test/a.js"
    )
    assert marks(judged(project, {"calc.js": COMMON}).lines) == expected(COMMON, "not_run")


@pytest.mark.runners
def test_the_workers_of_jest_are_measured(tmp_path):
    files = {
        "calc.js": "",
        "test/calc.test.js": REQUIRES + SCRIPT_TESTS,
        "test/b.test.js": "it('b', () => {});",
    }
    lines = judged(project_with(tmp_path, files, "jest --maxWorkers=2 --no-cache"), {"calc.js": COMMON}).lines
    assert marks(lines) == expected(COMMON, "not_run")


@pytest.mark.runners
def test_a_build_without_a_source_map_is_not_measured(tmp_path):
    project = project_with(
        tmp_path, {"calc.ts": "", "test/calc.test.js": BUILT + SCRIPT_TESTS}, f"{BUILD} && node --test"
    )
    lines = judged(project, {"calc.ts": TYPED}).lines
    assert (lines.marks, lines.not_measured) == ([], ["calc.ts"])


GO = """package calc

func Clamp(x, low, high int) int {
	if x < low {
		return low
	}
	x += 0 // removable
	if x > high {
		return x - high // not_run
	}
	return x
}
"""
GO_TEST = """package calc

import "testing"

func TestClamp(t *testing.T) {
	if Clamp(-1, 0, 9) != 0 || Clamp(5, 0, 9) != 5 {
		t.Error("wrong")
	}
}
"""


@pytest.mark.runners
@pytest.mark.parametrize("check", ["go test ./...", "go test -coverprofile=c.out ./..."])
def test_marks_in_go(tmp_path, monkeypatch, tmp_path_factory, check):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    files = {
        "go.mod": "module example.org/m\n\ngo 1.21\n",
        "calc/calc.go": "package calc\n",
        "calc/calc_test.go": GO_TEST,
    }
    project = Project(tmp_path, {**files, "bare/bare.go": "package bare\n"}, check)
    judgement = judged(project, {"calc/calc.go": GO})
    assert marks(probed(project, judgement)) == expected(GO)


RUST = """pub fn clamp(x: i32, high: i32) -> i32 {
    if x > high {
        return x - high; // not_run
    }
    x
}
"""


@pytest.mark.runners
def test_cargo_is_measured_where_its_llvm_tools_are(tmp_path, monkeypatch):
    tools = os.environ.get("TWOKEY_TEST_LLVM")
    if tools:
        monkeypatch.setenv("LLVM_COV", f"{tools}/llvm-cov")
        monkeypatch.setenv("LLVM_PROFDATA", f"{tools}/llvm-profdata")
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": "",
        "tests/clamp.rs": "#[test]\nfn keeps() {\n    assert_eq!(calc::clamp(5, 9), 5);\n}\n",
    }
    lines = judged(Project(tmp_path, files, "cargo test"), {"src/lib.rs": RUST}).lines
    if tools or not lines.not_measured:
        assert (marks(lines), lines.report()["run"]) == (expected(RUST), 2)
    else:
        assert lines.total("not_measured") == lines.changed == 3
