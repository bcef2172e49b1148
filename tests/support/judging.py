"""Putting a change before the gate, with no child involved."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from support.repos import make_repo
from twokey.domain.attempt import Handback
from twokey.domain.claim import Claim
from twokey.domain.home import Home
from twokey.domain.plan import Check
from twokey.domain.settings import Config
from twokey.domain.verdict import Criteria
from twokey.gate.gate import Gate
from twokey.workspace.repo import Repo
from twokey.workspace.site import Site
from twokey.workspace.trees import changes, write_files

RUNNERS = Path(__file__).parents[2] / ".tools/runners"


def runners_path():
    """PATH, led by what `tests/tools/install_runners.sh` installs."""
    return os.pathsep.join([str(RUNNERS / "bin"), str(RUNNERS / "node_modules/.bin"), os.environ["PATH"]])


class Project:
    """A repository with one commit, and a home of its own."""

    def __init__(self, folder, files, *checks, **criteria):
        self.root = make_repo(folder / "repo", files)
        self.site = Site(Repo.discover(self.root), Home.at(folder / "home"), Config())
        self.checks, self.defaults = checks, criteria
        self.steps = []

    def criteria(self, checks=None, **more):
        checks = tuple(map(Check.model_validate, self.checks if checks is None else checks))
        return Criteria(base=self.site.repo.head(), checks=checks, **self.defaults | more)

    def tree(self, files, onto=None, mode="100644"):
        contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        return write_files(self.site.repo, onto or self.site.repo.head(), contents, mode)

    def handback(self, change, claim=None, records=None):
        tree = change if isinstance(change, str) else self.tree(change)
        return Handback(
            tree=tree,
            files=changes(self.site.repo, self.site.repo.head(), tree),
            claim=None if claim is None else Claim(decision="implemented", **claim),
            records=records or {},
        )

    def judge(self, change, *, claim=None, records=None, **criteria):
        """`change` is a tree, or text for each path; None removes one."""
        handback = self.handback(change, claim, records)
        return asyncio.run(Gate(self.site).judge(self.criteria(**criteria), handback, self.steps.append))

    def warm(self, **criteria):
        return asyncio.run(Gate(self.site).warm(self.criteria(**criteria)))


def kinds(judgement):
    """Those of the findings that bear on the verdict."""
    return {finding.kind for finding in judgement.findings if finding.level != "note"}


def outcome(judgement):
    return judgement.verdict, *sorted(kinds(judgement))


def said(judgement, kind):
    """The message of the first finding of this kind."""
    return next(finding.message for finding in judgement.findings if finding.kind == kind)


def use_runners(monkeypatch, tmp_path_factory, *needed):
    """Put the real runners on PATH. Go and Rust are optional."""
    monkeypatch.setenv("PATH", runners_path())
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    for program in filter(None, needed):
        if not shutil.which(program):
            assert program in ("go", "cargo"), "run tests/tools/install_runners.sh"
            pytest.skip(f"{program} is not installed")


def told(judgement):
    """For the message of a failed assertion."""
    runs = [
        f"--- {run.step}, exit {run.exit_code}, {run.runner}\n{run.output[-1200:]}" for run in judgement.runs
    ]
    return "\n".join([judgement.verdict, *(f"{f.kind}: {f.message}" for f in judgement.findings), *runs])


TAP_RUNNER = """n=0 code=0
for test in tests/*.sh; do
    n=$((n + 1))
    sh "$test" || { printf "not "; code=1; }
    echo "ok $n - $(basename "$test" .sh)"
done
echo "1..$n"
exit $code
"""


def quick_project(folder, tests, files=None, **criteria):
    """Results test by test without starting Python: each test is a line of shell."""
    scripts = {f"tests/{name}.sh": line for name, line in tests.items()}
    return Project(folder, {"run.sh": TAP_RUNNER, **scripts, **(files or {})}, "sh run.sh", **criteria)


class Counter:
    """Counts runs, in a file outside any checkout that every sandbox may write."""

    def __init__(self, folder):
        self.file = folder / "runs"
        self.file.touch()
        self.tick = f"echo >> {self.file}"

    def __len__(self):
        return len(self.file.read_text())
