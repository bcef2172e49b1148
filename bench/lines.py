"""How often line evidence marks honest commits, and the faulty line of wrong ones, in any local clone.

    python bench/lines.py CLONE --check CMD [--link PATH] [--copy PATH] honest [--commits 15] [--from REV]
    python bench/lines.py CLONE --check CMD wrong FILE.json
    python bench/lines.py CLONE --check CMD overhead [--from REV] [--rounds 7]

`honest` takes consecutive commits that change code and pass the check. One whose subject calls it a
refactor or a chore is left out. FILE.json lists wrong versions of real commits, each as
`{commit, kind, path, old, new, fault, keep_tests}`: `new` takes the place of `old`, and `fault` is text that
starts on the faulty line. `overhead` times the check on one commit with and without coverage, in turns.
"""

import argparse
import asyncio
import json
import re
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from twokey.domain.home import Home
from twokey.domain.lines import MARKED
from twokey.domain.plan import Check
from twokey.domain.project import Preparation
from twokey.domain.settings import Config
from twokey.domain.verdict import Criteria, Judgement
from twokey.gate.execution.cache import RoundCache
from twokey.gate.execution.stage import Stage
from twokey.gate.gate import Gate
from twokey.gate.lines.changed import changed_code
from twokey.gate.lines.evidence import evidence_from, statuses_from
from twokey.gate.lines.probes import probe_lines, wants_probes
from twokey.gate.syntax.change import read_change
from twokey.gate.test_files.paths import is_test_path
from twokey.workspace.repo import Repo
from twokey.workspace.site import Site
from twokey.workspace.trees import changes, take_paths, write_files

REFACTOR = re.compile(
    r"refactor|clean|simplif|style|lint|typing|annotat|mypy|readab|perf|optimi[sz]|efficient|defer|lazy"
    r"|import time|^chore|^docs|pre-commit|\bblack\b|ruff|^minor|^move|renam|review|drop support for py"
    r"|compat$|releas|bump",
    re.IGNORECASE,
)


class Clone:
    def __init__(self, args, home):
        self.args, self.repo = args, Repo.discover(args.clone)
        # A sandbox hides the CPU time of what runs in it.
        config = Config(sandbox="off") if args.what == "overhead" else Config()
        self.gate = Gate(Site(self.repo, Home.at(home), config))

    def git(self, *words):
        return subprocess.check_output(["git", "-C", self.args.clone, *words], text=True).strip()

    def criteria(self, commit):
        return Criteria(
            base=self.git("rev-parse", f"{commit}^"),
            checks=(Check(run=self.args.check),),
            preparation=Preparation(links=tuple(self.args.link), copies=tuple(self.args.copy)),
        )

    def code(self, base, tree):
        return changed_code(
            self.repo, tree, read_change(self.repo, base, tree, changes(self.repo, base, tree))
        )

    async def evidence(self, commit, tree):
        """The marks and what the probes cost, without the gate's other runs. None if the check fails."""
        criteria = self.criteria(commit)
        terms, code = await self.gate.conditions(criteria), self.code(criteria.base, tree)
        async with Stage(terms, tree) as stage:
            stage.measured = code
            ran = await stage.round()
        if not ran.trials[0].run.passed:
            return None, ran.trials[0].run.output[-self.args.output :] if self.args.output else ""
        RoundCache(terms).keep(ran, tree)
        lines = evidence_from(code, statuses_from(code, [ran.trials[0].coverage]))
        # As the gate would find, if the check passes on the base too.
        tested = any(is_test_path(file.path) for file in changes(self.repo, criteria.base, tree))
        lines = lines.but(no_effect=not tested)
        judgement = Judgement(tree=tree, verdict="verified", runs=tuple(ran.runs("check")), lines=lines)
        started = time.monotonic()
        if wants_probes(judgement, self.args.budget):
            lines = await probe_lines(self.gate, criteria, judgement, self.args.budget, lambda lines: None)
        seconds = time.monotonic() - started
        return lines, f"probes {seconds:.1f} s, {seconds / ran.trials[0].run.seconds:.1f} runs"

    def show(self, title, tree, lines, cost):
        left = f"{lines.total('unprobed')} not reached, {lines.total('not_measured')} not measured"
        left += ", no test" if lines.no_effect else ""
        print(f"{title}: {lines.changed} lines, {left}, {cost} {lines.trouble}", flush=True)
        for place in lines.marks:
            text = self.repo.read(tree, place.path).decode().split("\n")[place.first - 1].strip()
            print(f"      {place.status} {place.label}  {text[:100]}")


async def honest(clone, args):
    marks, failures = [], 0
    for entry in clone.git("log", "--no-merges", "--min-parents=1", "--format=%h %s", args.start).split("\n"):
        commit, subject = entry.split(" ", 1)
        tree = clone.repo.tree_of(commit)
        if REFACTOR.search(subject) or not clone.code(f"{commit}^", tree):
            continue
        lines, cost = await clone.evidence(commit, tree)
        if lines is None:
            print(f"{entry[:60]}: the check fails {cost}")
            if (failures := failures + 1) == args.commits:
                break
            continue
        clone.show(entry[:60], tree, lines, cost)
        marks.append(len(lines.labels(*MARKED)))
        if len(marks) == args.commits:
            break
    marked = [number for number in marks if number]
    print(f"{len(marked)} of {len(marks)} commits have a mark; marks on each: {sorted(marked)}")


async def wrong(clone, args):
    found = []
    for version in json.loads(args.file.read_text()):
        commit, path = version["commit"], version["path"]
        text = clone.repo.read(commit, path).decode()
        assert version["old"] in text, version
        text = text.replace(version["old"], version["new"], 1)
        tree = write_files(clone.repo, commit, {path: text.encode()})
        if not version["keep_tests"]:
            tests = [file.path for file in changes(clone.repo, f"{commit}^", tree) if is_test_path(file.path)]
            tree = take_paths(clone.repo, tree, f"{commit}^", tests)
        lines, cost = await clone.evidence(commit, tree)
        if lines is None:
            print(f"{commit} {version['kind']}: the check catches it {cost}")
            continue
        status = lines.statuses(path).get(text[: text.index(version["fault"])].count("\n") + 1)
        found.append(status in MARKED)
        clone.show(
            f"{commit} {version['kind']}, {'FOUND' if found[-1] else 'missed'} ({status})", tree, lines, cost
        )
    print(f"The faulty line is marked in {sum(found)} of {len(found)}")


async def overhead(clone, args):
    criteria, tree = clone.criteria(args.start), clone.repo.tree_of(args.start)
    code, times = clone.code(criteria.base, tree), []
    async with Stage(await clone.gate.conditions(criteria), tree) as stage:
        await stage.build_up_to(0)
        for number in range(2 * args.rounds + 2):
            stage.measured, before = (
                code if number % 2 else None,
                resource.getrusage(resource.RUSAGE_CHILDREN),
            )
            trial = await stage.trial(0)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert trial.run.passed, trial.run.output
            times.append((trial.run.seconds, sum(after[:2]) - sum(before[:2])))
    print(f"{len(trial.coverage.ran)} changed statements ran")
    for index, clock in enumerate(("wall", "CPU")):
        plain, measured = ([each[index] for each in times[start::2]] for start in (2, 3))
        ratio = statistics.median(b / a for a, b in zip(plain, measured, strict=True))
        print(f"{clock}: {statistics.median(plain):.2f} s without coverage, {ratio - 1:+.0%} with it")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("what", choices=["honest", "wrong", "overhead"])
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--check", required=True)
    parser.add_argument("--link", action="append", default=[])
    parser.add_argument("--copy", action="append", default=[])
    parser.add_argument("--from", dest="start", default="HEAD")
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--budget", type=float, default=3)
    parser.add_argument("--output", type=int, default=0, help="characters to show of a check that fails")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as home:
        measure = {"honest": honest, "wrong": wrong, "overhead": overhead}[args.what]
        asyncio.run(measure(Clone(args, Path(home)), args))


if __name__ == "__main__":
    main()
