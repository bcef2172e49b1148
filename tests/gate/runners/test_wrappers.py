"""Runners behind formatters and task runners."""

import json
import subprocess

import pytest

from support.changes import CARGO, GO, JAVASCRIPT, UNITTEST
from support.judging import Project, told, use_runners
from support.repos import commit
from twokey.gate.wording import REPORTS_FAILURES

pytestmark = pytest.mark.runners

NODE, MOCHA, JEST, VITEST = JAVASCRIPT
STYLE = '{ "semi": false, "singleQuote": true, "useTabs": true }\n'
COMMAND = ["python", "-m", "unittest", "discover", "-s", "tests"]
TOX = f"skip_install = true\ncommands = [{json.dumps(COMMAND)}]\n"


def is_read_and_planted_in(judgement, runner):
    assert (judgement.verdict, judgement.runs[0].runner) == ("verified", runner), told(judgement)
    assert judgement.newly_passing and REPORTS_FAILURES in judgement.verified, told(judgement)


@pytest.mark.parametrize("sample", [NODE, VITEST], ids=lambda sample: sample.name)
def test_the_planted_test_is_reached_behind_prettier(tmp_path, tmp_path_factory, monkeypatch, sample):
    use_runners(monkeypatch, tmp_path_factory, "prettier")
    runner = "node --test test/*.js" if sample is NODE else "vitest run"
    files = sample.files | {".prettierrc": STYLE, "test/more.test.js": sample.files["test/calc.test.js"]}
    project = Project(tmp_path, files, f"prettier --check . && {runner}")
    subprocess.run(["prettier", "--write", "."], cwd=project.root, check=True, capture_output=True)
    commit(project.root, {})
    fix = (project.root / "calc.js").read_text().replace("Math.floor(n / 2)", "n / 2")
    is_read_and_planted_in(project.judge({"calc.js": fix}), sample.runner)


@pytest.mark.parametrize("sample", [GO, CARGO], ids=lambda sample: sample.name)
def test_the_planted_test_is_reached_behind_any_linter(tmp_path, tmp_path_factory, monkeypatch, sample):
    use_runners(monkeypatch, tmp_path_factory, sample.needs)
    check = f"! grep -r --include='*.go' --include='*.rs' planted . && {sample.check}"
    is_read_and_planted_in(Project(tmp_path, sample.files, check).judge(sample.fix), sample.runner)


@pytest.mark.parametrize(
    "config",
    [
        {"tox.toml": f'env_list = ["unit"]\n[env_run_base]\n{TOX}'},
        {"pyproject.toml": f'[tool.tox]\nenv_list = ["unit"]\n[tool.tox.env.unit]\npass_env = ["CI"]\n{TOX}'},
        {"tox.ini": f"[testenv]\nskip_install=true\nset_env=PYTHONPATH=.\ncommands={' '.join(COMMAND)}\n"},
    ],
    ids=lambda config: next(iter(config)),
)
def test_tox_gives_results_test_by_test(tmp_path, tmp_path_factory, monkeypatch, config):
    use_runners(monkeypatch, tmp_path_factory, "tox")
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    is_read_and_planted_in(Project(tmp_path, UNITTEST.files | config, "tox").judge(UNITTEST.fix), "unittest")


def test_turbo_gives_results_test_by_test_and_replays_none(tmp_path, tmp_path_factory, monkeypatch):
    use_runners(monkeypatch, tmp_path_factory, "turbo")
    monkeypatch.setenv("TURBO_TELEMETRY_DISABLED", "1")
    monkeypatch.setenv("TURBO_NO_UPDATE_NOTIFIER", "1")
    root = {"name": "all", "private": True, "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}
    files = {
        "package.json": json.dumps(root),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {}}),
        "turbo.json": json.dumps({"tasks": {"test": {}}}),
        ".gitignore": ".turbo/\nnode_modules/\n",
    }
    for name, source in (("a", JEST.files["calc.js"]), ("b", JEST.fix["calc.js"])):
        own = JEST.files | {
            "calc.js": source,
            "package.json": json.dumps({"name": name, "scripts": {"test": "jest"}}),
        }
        files |= {f"packages/{name}/{path}": text for path, text in own.items()}
    project = Project(tmp_path, files, "turbo run test --continue")
    judgement = project.judge({"packages/a/calc.js": JEST.fix["calc.js"]})
    is_read_and_planted_in(judgement, "jest")
    assert judgement.tests_passed == 6 and "replaying" not in told(judgement)
