"""Real package and task managers, on a first use in a fresh home, under each sandbox."""

import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.confinement import SANDBOXES, confine
from support.delegations import child, configure, delegate
from support.repos import commit, make_repo, write
from twokey.domain.home import Home

pytestmark = pytest.mark.runners

TOOLS = Path(__file__).parents[2] / ".tools"
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
PROJECTS = {
    "pnpm": (
        {"package.json": '{"dependencies": {"dep": "file:dep"}}', "dep/package.json": '{"name": "dep"}'},
        "pnpm install --offline --no-lockfile && pnpm exec test -e node_modules/dep",
    ),
    "uvx": ({}, "uvx --offline --from ./hello-1-py3-none-any.whl hello"),
    "just": ({"justfile": "test:\n    #!/bin/sh\n    true\n"}, "just test"),
    "mise": ({"mise.toml": '[env]\nA = "1"\n[tasks.test]\nrun = "test $A = 1"\n'}, "mise run test"),
    "hatch": (
        {"pyproject.toml": f"{PYPROJECT}[tool.hatch.envs.default]\nskip-install = true\n"},
        "hatch run python -V",
    ),
    "pdm": (
        {"pyproject.toml": f"{PYPROJECT}[tool.pdm]\ndistribution = false\n"},
        "pdm install && pdm run python -V",
    ),
    "pipenv": ({"Pipfile": "[packages]\n"}, "pipenv run python -V"),
}


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """A user with the default data folder and a runtime folder, outside the temporary folders' reach."""
    user = Path(os.environ["HOME"])
    (user / "run").mkdir(mode=0o700)
    monkeypatch.delenv("TWOKEY_HOME")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(user / "run"))
    monkeypatch.setenv("PATH", f"{TOOLS}/managers/bin:{TOOLS}/runners/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PDM_CHECK_UPDATE", "false")
    monkeypatch.setenv("MISE_OFFLINE", "1")
    home = Home.find()
    home.config_file.parent.mkdir(parents=True)
    monkeypatch.chdir(make_repo(user / "shop", {"note.txt": "old\n"}))
    return home


def wheel(folder):
    parts = {
        "hello.py": "def main(): pass\n",
        "hello-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1\n",
        "hello-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "hello-1.dist-info/entry_points.txt": "[console_scripts]\nhello = hello:main\n",
        "hello-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(folder / "hello-1-py3-none-any.whl", "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def judged(home, check, files=None):
    configure(home, {"mine": child(files or {"note.txt": "new\n"})}, attempts=1, mutation_budget=0)
    d = delegate({"goal": "Change it.", "checks": [check]})
    return d.verdict, [run.output for run in d.lanes[0].last.judgement.runs]


@pytest.mark.parametrize("level", SANDBOXES)
@pytest.mark.parametrize("tool", PROJECTS)
def test_a_tool_may_write_its_own_state(desktop, monkeypatch, tool, level):
    if not (TOOLS / "managers/bin" / tool).exists():
        pytest.skip(f"{tool} is not installed.")
    confine(monkeypatch, level)
    files, check = PROJECTS[tool]
    wheel(Path.cwd())
    commit(Path.cwd(), files)
    verdict, output = judged(desktop, check)
    assert verdict == "verified", output


def test_express_sends_a_file_from_a_checkout_in_the_default_place(desktop, monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(TOOLS / "managers/node_modules"))
    serve = """
    const server = require("express")()
      .get("/", (request, response) => response.sendFile(__dirname + "/note.txt"))
      .listen(0, "127.0.0.1", async () => {
        const reply = await fetch(`http://127.0.0.1:${server.address().port}/`);
        process.exit(reply.ok ? 0 : 1);
      });
    """
    commit(Path.cwd(), {"serve.js": serve})
    verdict, output = judged(desktop, "node serve.js")
    assert verdict == "verified", output


def test_npm_installs_a_git_dependency(desktop, tmp_path):
    dependency = make_repo(
        tmp_path / "dep", {"package.json": '{"name": "dep", "version": "1.0.0"}', "index.js": ""}
    )
    write(Path.cwd(), {"package.json": f'{{"dependencies": {{"dep": "git+file://{dependency}"}}}}'})
    subprocess.run(["npm", "install", "--package-lock-only", "--no-audit"], check=True, capture_output=True)
    commit(Path.cwd(), {"twokey.toml": 'setup = "npm ci --no-audit --cache .cache"'})
    verdict, output = judged(desktop, "node -e 'require(\"dep\")'")
    assert verdict == "verified", output


@pytest.mark.skipif(not (TOOLS / "runners/bin/cargo").exists(), reason="cargo is not installed")
def test_a_shared_cargo_folder_never_answers_for_another_tree(desktop, monkeypatch, tmp_path):
    source = "pub fn add(a: u8, b: u8) -> u8 { a + b }\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n"
    manifest = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    commit(Path.cwd(), {"Cargo.toml": manifest, "src/lib.rs": source, ".gitignore": "Cargo.lock\n"})
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    verdict, _ = judged(desktop, "cargo test --offline", {"src/lib.rs": source.replace("a + b", "a * b")})
    assert verdict == "rejected"
    assert not (tmp_path / "target").exists()
