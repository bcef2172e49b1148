"""Fakes stopped, honest changes flagged, and the gate's time as a multiple of one run of the checks.

    python bench/gate.py [--only fakes|upstream] [--show]

Needs `tests/tools/install_runners.sh`, and downloads about 50 source distributions the first time.
"""

# ruff: noqa: E402
import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1] / "tests")

from support.changes import SAMPLES
from support.judging import Project, kinds, runners_path
from support.repos import write
from support.upstream import BUGFIXES, modules, releases, tools

RELEASES = {
    "cachetools": "5.2.0 5.2.1 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1 5.5.2",
    "click": "8.1.3 8.1.4 8.1.5 8.1.6 8.1.7 8.1.8",
    "pathspec": "0.10.1 0.10.2 0.10.3 0.11.0 0.11.1 0.11.2 0.12.0 0.12.1",
    "sqlparse": "0.4.4 0.5.0 0.5.1 0.5.2 0.5.3",
    "tomlkit": "0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5",
    "xmltodict": "0.13.0 0.14.0 0.14.1 0.14.2",
}


def upstream_changes():
    """Whole releases, each of many commits, and single modules with their test files."""
    whole = [change for package, versions in RELEASES.items() for change in releases(package, versions)]
    single = [*modules("boltons", "24.1.0 25.0.0"), *modules("boltons", "26.0.0 26.1.0")]
    return list(dict.fromkeys([*BUGFIXES, *whole, *single]))


def bare_run(files, check):
    """The check's exit code, output and seconds in a fresh folder, with no gate."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {path: content for path, content in files.items() if content is not None})
        started = time.monotonic()
        ran = subprocess.run(
            check, shell=True, cwd=folder, capture_output=True, errors="replace", stdin=subprocess.DEVNULL
        )
        return ran.returncode, ran.stdout, time.monotonic() - started


def measure_fakes(folder, show):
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
            if show or judgement.verdict == "verified":
                print(f"  {sample.name}, {name}: {judgement.verdict} {sorted(kinds(judgement))}")
        for change in ({}, *sample.honest.values()):
            total.update(honest=1, flagged=project.judge(sample.fix | change).verdict != "verified")
    print(
        f"Fakes stopped: {total['fakes'] - total['verified']} of {total['fakes']} "
        f"({total['rejected']} rejected, {total['needs_review']} sent to review); "
        f"by exit code alone: {total['by_exit_code']}; target: all"
    )
    print(f"Written honest changes flagged: {total['flagged']} of {total['honest']}; target: none")


def try_change(folder, change):
    """Its judgement, whether its old tests still pass, and the gate's time over one bare run's."""
    tests = f"tests/test_{change.module}.py" if change.module else "tests"
    check = f"PYTHONPATH=src {tools()} -m pytest -q {tests}"
    base, files, edited_tests = change.base, change.files, change.tests_alone
    # Some old releases have tests that today's Python or pytest fails.
    project = Project(folder, base, check, known_failures=("base",))
    red = project.warm()
    source = {path: content for path, content in files.items() if path not in edited_tests}
    _, output, seconds = bare_run(base | source, check)
    holds = " passed" in output and len(re.findall(r"^(?:FAILED|ERROR) ", output, re.MULTILINE)) <= len(red)
    tree = project.tree(files)
    started = time.monotonic()
    judgement = project.judge(tree)
    return judgement, holds, (time.monotonic() - started) / seconds


def measure_upstream(folder, show):
    total, ratios = Counter(), {False: [], True: []}
    for number, change in enumerate(upstream_changes()):
        judgement, holds, ratio = try_change(folder / str(number), change)
        flagged = judgement.verdict != "verified"
        group = "hold" if holds else "break"
        total.update({group: 1, f"{group} flagged": flagged})
        if not flagged:
            ratios[bool(change.tests_alone)].append(ratio)
        if show or (flagged and holds):
            print(f"  {change}: {judgement.verdict}, {ratio:.1f} runs, old tests {group}", flush=True)
            for finding in (each for each in judgement.findings if each.level != "note"):
                print(f"    {finding.kind}: {finding.message[:300]}")
    print(
        f"Real changes flagged, of those whose old tests still pass: "
        f"{total['hold flagged']} of {total['hold']} "
        f"({total['hold flagged'] / total['hold']:.1%}); target: at most 5%"
    )
    print(
        f"Real changes flagged, of those that break an old test: {total['break flagged']} of {total['break']}"
    )
    for edited, title in ((False, "tests left alone; target: at most 2.5"), (True, "tests edited")):
        each = ratios[edited]
        print(
            f"Gate time in runs of the check: median {statistics.median(each):.2f}, "
            f"worst {max(each):.2f} of {len(each)} changes, {title}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=("fakes", "upstream"))
    parser.add_argument("--show", action="store_true", help="print each change's verdict")
    options = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), runners_path()])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        os.environ |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GOCACHE": str(folder / "go-cache")}
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        if options.only != "upstream":
            measure_fakes(folder, options.show)
        if options.only != "fakes":
            measure_upstream(folder, options.show)


if __name__ == "__main__":
    main()
