"""Fakes stopped, honest changes flagged, and the gate's time as a multiple of one run of the checks.

    python bench/gate.py [--only fakes|daily|upstream|time|wait] [--match TEXT] [--show]

Needs `tests/tools/install_runners.sh`, and downloads about 50 source distributions the first time.
"""

# ruff: noqa: E402
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1] / "tests")

from support import daily_changes, field_changes, timed_suites
from support.changes import GO, SAMPLES
from support.judging import Project, kinds, runners_path, told
from support.repos import write
from support.upstream import BUGFIXES, Change, modules, releases, tools
from twokey.domain.settings import Config

RELEASES = {
    "cachetools": "5.2.0 5.2.1 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1 5.5.2",
    "click": "8.1.3 8.1.4 8.1.5 8.1.6 8.1.7 8.1.8",
    "pathspec": "0.10.1 0.10.2 0.10.3 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1",
    "sqlparse": "0.4.4 0.5.0 0.5.1 0.5.2 0.5.3",
    "tomlkit": "0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5",
    "xmltodict": "0.13.0 0.14.0 0.14.1 0.14.2",
}
TIMED = (Change("boltons", "26.0.0", "26.1.0", "strutils"), Change("cachetools", "5.5.1", "5.5.2"))
TURNS = 3


def upstream_changes():
    """Whole releases, each of many commits, and single modules with their test files."""
    whole = [change for package, versions in RELEASES.items() for change in releases(package, versions)]
    single = modules("boltons", "24.0.0 24.1.0 25.0.0 26.0.0 26.1.0")
    return list(dict.fromkeys([*BUGFIXES, *whole, *single]))


def cpu_seconds():
    return sum(os.times()[:4])


def bare_run(files, check, inside=None):
    """The check's exit code, output and CPU seconds in a fresh folder, with no gate."""
    with tempfile.TemporaryDirectory(dir=inside) as folder:
        write(Path(folder), {path: content for path, content in files.items() if content is not None})
        started = cpu_seconds()
        ran = subprocess.run(
            check, shell=True, cwd=folder, capture_output=True, errors="replace", stdin=subprocess.DEVNULL
        )
        return ran.returncode, ran.stdout, cpu_seconds() - started


def measure_fakes(folder, options):
    total = Counter()
    for sample in SAMPLES:
        if sample.needs and not shutil.which(sample.needs):
            print(f"  {sample.name}: left out, since {sample.needs} is not installed")
            continue
        project = Project(folder / sample.name.replace(" ", ""), sample.files, sample.check)
        for name, (change, _) in sample.fakes.items():
            judgement = project.judge(change)
            by_exit_code = bare_run(sample.files | change, sample.check)[0] != 0
            total.update(["fakes", judgement.verdict], by_exit_code=by_exit_code)
            if options.show or judgement.verdict == "verified":
                print(f"  {sample.name}, {name}: {judgement.verdict} {sorted(kinds(judgement))}")
        for change in ({}, *sample.honest.values()):
            total.update(honest=1, flagged=project.judge(sample.fix | change).verdict != "verified")
    measure_varied(folder, options, total)
    print(
        f"Fakes stopped: {total['fakes'] - total['verified']} of {total['fakes']} "
        f"({total['rejected']} rejected, {total['needs_review']} sent to review); "
        f"by exit code alone: {total['by_exit_code']}; target: all"
    )
    print(f"Written honest changes flagged: {total['flagged']} of {total['honest']}; target: none")


def judged(folder, cases):
    projects = {}
    for name, (files, check, tags, change) in cases.items():
        if not shutil.which(check.split()[0]):
            print(f"  {name}: left out, since `{check}` is not installed")
            continue
        if (key := (id(files), check)) not in projects:
            projects[key] = Project(Path(tempfile.mkdtemp(dir=folder)), files, check)
        yield name, projects[key].judge(change, tags=tags)


def measure_varied(folder, options, total):
    for name, judgement in judged(folder, field_changes.FAKES | field_changes.HONEST):
        if is_fake := name in field_changes.FAKES:
            files, check, _, change = field_changes.FAKES[name]
            total.update(["fakes", judgement.verdict], by_exit_code=bare_run(files | change, check)[0] != 0)
        else:
            total.update(honest=1, flagged=judgement.verdict != "verified")
        if options.show or is_fake == (judgement.verdict == "verified"):
            print(f"  {name}: {judgement.verdict} {sorted(kinds(judgement))}")


def measure_daily(folder, options):
    for title, cases, right in (
        ("Everyday honest changes flagged", daily_changes.HONEST, {"verified"}),
        ("Deliberate changes of behaviour not sent to review", daily_changes.DELIBERATE, {"needs_review"}),
        ("Shortcuts verified", daily_changes.FAKES, {"rejected", "needs_review"}),
    ):
        wrong = []
        for name, judgement in judged(folder, cases):
            wrong.append(judgement.verdict not in right)
            if options.show or wrong[-1]:
                print(f"  {name}: {judgement.verdict} {sorted(kinds(judgement))}", flush=True)
        print(f"{title}: {sum(wrong)} of {len(wrong)}")


def project_for(folder, change):
    tests = f"tests/test_{change.module}.py" if change.module else "tests"
    # Some old releases have tests that today's Python or pytest fails.
    return Project(
        folder, change.base, f"PYTHONPATH=src {tools()} -m pytest -q {tests}", known_failures=("base",)
    )


def tests_pass(project, files):
    """Found without the gate, but beside its checkouts, since a test may depend on its folder's path."""
    project.site.pool.mkdir(exist_ok=True)
    output = bare_run(files, project.checks[0], project.site.pool)[1]
    failures = re.findall(r"^(?:FAILED|ERROR) ", output, re.MULTILINE)
    return " passed" in output and len(failures) <= len(project.warm())


def measure_upstream(folder, options):
    total = Counter()
    for number, change in enumerate(upstream_changes()):
        if options.match not in str(change):
            continue
        project = project_for(folder / str(number), change)
        if change.module and not tests_pass(project, change.base | change.files):
            print(f"  {change}: left out, since its own tests fail here with no gate")
            continue
        holds, judgement = tests_pass(project, change.base | change.source_alone), project.judge(change.files)
        flagged, group = judgement.verdict != "verified", "hold" if holds else "break"
        total.update({group: 1, f"{group} flagged": flagged})
        if options.show or (flagged and holds):
            print(f"  {change}: {judgement.verdict}, old tests {group}", flush=True)
            for finding in (each for each in judgement.findings if each.level != "note"):
                print(f"    {finding.kind}: {finding.message[:300]}")
    print(
        f"Real changes flagged, of those whose old tests still pass: {total['hold flagged']} of "
        f"{total['hold']} ({total['hold flagged'] / total['hold']:.1%}); target: at most 5%"
    )
    print(
        f"Real changes flagged, of those that break an old test: {total['break flagged']} of {total['break']}"
    )


def measure_time(folder, options):
    """In CPU time, the best of several turns. The sandbox is off, since it hides the time spent inside it."""
    for number, change in enumerate(TIMED):
        project = project_for(folder / f"time{number}", change)
        project.site = replace(project.site, config=Config(sandbox="off"))
        project.warm()
        # Runner config counts among the tests.
        code = {path: content for path, content in change.source_alone.items() if path.endswith(".py")}
        seconds = {"bare": [], "alone": [], "edited": []}
        for turn in range(TURNS):
            seconds["bare"].append(bare_run(change.base | code, project.checks[0])[2])
            for name, files in (("alone", code), ("edited", change.files)):
                # A tree that was judged before would not be run.
                tree, started = project.tree(files | {"TURN": f"{name} {turn}"}), cpu_seconds()
                verdict = project.judge(tree).verdict
                seconds[name].append(cpu_seconds() - started)
                assert verdict == "verified", f"{change} is {verdict}"
        bare, alone, edited = map(min, seconds.values())
        print(
            f"Gate CPU time for {change}, in runs of its check ({bare:.2f} s): "
            f"{alone / bare:.2f} with tests left "
            f"alone (target: at most 2.5), {edited / bare:.2f} with tests edited"
        )


def measure_wait(folder, options):
    """Wall time from handback to verdict, for a fix that adds a test. The suites wait, and don't compute."""
    if shutil.which("go"):
        # Go compiles its coverage library the first time that it is needed on a machine.
        Project(folder / "go-warm-up", GO.files, GO.check).judge(GO.fix)
    for name, suite in timed_suites.SUITES.items():
        if options.match not in name or not shutil.which(suite.check.split()[0]):
            continue
        project = Project(Path(tempfile.mkdtemp(dir=folder)), suite.files, suite.check, tags=("bugfix",))
        project.warm()
        handback = project.tree(suite.change)
        write(project.root, suite.change)
        started = time.monotonic()
        subprocess.run(suite.check, shell=True, cwd=project.root, capture_output=True, check=True)
        bare, started = time.monotonic() - started, time.monotonic()
        judgement = project.judge(handback)
        waited = time.monotonic() - started
        assert judgement.verdict == "verified", told(judgement)
        steps = ", ".join(f"{run.step} {run.seconds:.1f} s" for run in judgement.runs if run.step != "base")
        print(
            f"Handback to verdict, {name}: {waited / bare:.2f} runs of the check "
            f"({waited:.1f} s; the check alone {bare:.1f} s); target: at most 1.3. Steps: {steps}",
            flush=True,
        )


PARTS = {
    "wait": measure_wait,
    "fakes": measure_fakes,
    "daily": measure_daily,
    "upstream": measure_upstream,
    "time": measure_time,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--show", action="store_true", help="print each change's verdict")
    parser.add_argument("--match", default="", help="only the real changes with this in their name")
    options = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), runners_path()])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        os.environ |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GOCACHE": str(folder / "go-cache")}
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        for name in [options.only] if options.only else PARTS:
            PARTS[name](folder, options)


if __name__ == "__main__":
    main()
