"""Projects whose checks need a port, and whose checkouts need an install."""

import json
import socket
import subprocess

import pytest

from support.delegations import child, configure, delegate, twokey
from support.landing import accepted, ready
from support.repos import make_repo, write

SUITE = """import socket, time, unittest
import a, b, c

class Service(unittest.TestCase):
    def test_serves(self):
        with socket.create_server(("127.0.0.1", {port})):
            time.sleep(0.2)
            self.assertTrue(a.NAME and b.NAME and c.NAME)

    def test_old_1(self): self.fail()
    def test_old_2(self): self.fail()
    def test_old_3(self): self.fail()
"""


@pytest.mark.slow
def test_a_fixed_port_and_known_failures_cost_parallel_lanes_no_attempt(tmp_path, home, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = "known_failures = 'base'\nchecks = [{run = 'python -m unittest', exclusive = true}]\n"
    files = {
        "test_service.py": SUITE.format(port=port),
        "twokey.toml": settings,
        ".gitignore": "__pycache__/\n",
    }
    monkeypatch.chdir(
        make_repo(tmp_path / "service", {**files, **{f"{n}.py": "NAME = 'old'\n" for n in "abc"}})
    )
    configure(
        home, providers={"mine": child(lanes={n: child({f"{n}.py": f"NAME = '{n}'\n"}) for n in "abc"})}
    )

    d = delegate(
        {"goal": "Rename.", "tags": ["refactor"], "lanes": [{"name": n, "scope": f"{n}.py"} for n in "abc"]}
    )

    assert d.verdict == "verified", d.findings
    assert [[attempt.outcome for attempt in lane.attempts] for lane in d.lanes] == [["verified"]] * 3
    runs = [run for each in (*d.lanes, d.candidate) for run in each.judgement.runs]
    assert len(d.base_failures) == 3
    assert not [run for run in runs if run.step == "rerun" or "already in use" in run.output]


def package(name, **more):
    return json.dumps({"name": name, "version": "1.0.0", **more})


@pytest.mark.runners
def test_an_npm_workspace_rejects_a_broken_sibling_and_installs_only_once(tmp_path, home, monkeypatch):
    root, installs = tmp_path / "source", tmp_path / "installs"
    scripts = {"test": "node --test packages/app/app.test.js", "postinstall": f"echo install >> {installs}"}
    files = {
        ".gitignore": "node_modules/\n",
        ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
        "package.json": package("shop", workspaces=["packages/*"], scripts=scripts),
        "packages/money/package.json": package("@shop/money"),
        "packages/money/index.js": "exports.cents = (dollars) => dollars * 100;\n",
        "packages/app/package.json": package("@shop/app", dependencies={"@shop/money": "1.0.0"}),
        "packages/app/app.test.js": (
            "const { cents } = require('@shop/money');\n"
            "require('node:test')('prices', () => require('node:assert').equal(cents(2), 200));\n"
        ),
    }
    write(root, files)
    subprocess.run(["npm", "install", "--ignore-scripts"], cwd=root, check=True, capture_output=True)
    files["package-lock.json"] = (root / "package-lock.json").read_text()
    monkeypatch.chdir(repository := make_repo(tmp_path / "monorepo", files))
    subprocess.run(["npm", "ci", "--ignore-scripts"], cwd=repository, check=True, capture_output=True)
    assert twokey("init", "--yes").code == 0
    assert installs.read_text() == "install\n"

    broken = ready(home, {"packages/money/index.js": "exports.cents = (d) => d;\n"}, checks=["npm test"])
    good = ready(home, {"packages/money/index.js": "exports.cents = (d) => 100 * d;\n"}, checks=["npm test"])

    assert (broken.verdict, good.verdict) == ("rejected", "verified")
    assert "prices" in broken.lanes[0].judgement.gap
    assert accepted(good)["lanes"][0]["files"] == ["packages/money/index.js"]
    assert installs.read_text() == "install\n"
