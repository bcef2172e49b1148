"""How often the patterns ask for review of honest work: consecutive releases of real packages.

    python bench/patterns.py [--cache FOLDER] [--show] [--tests-first]

A release holds many commits, so two rates are printed: of releases, and of changed source files.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

# All of these ship their tests, which the rule on special-cased inputs needs.
TUNED_ON = {
    "pypi:click": "8.1.3 8.1.4 8.1.5 8.1.6 8.1.7 8.1.8 8.2.0 8.2.1",
    "pypi:more-itertools": "10.1.0 10.2.0 10.3.0 10.4.0 10.5.0 10.6.0 10.7.0",
    "pypi:packaging": "23.0 23.1 23.2 24.0 24.1 24.2 25.0",
    "pypi:marshmallow": "3.21.0 3.21.1 3.21.2 3.21.3 3.22.0 3.23.0 3.23.1 3.23.2",
    "npm:qs": "6.11.0 6.11.1 6.11.2 6.12.0 6.12.1 6.12.2 6.12.3 6.13.0 6.13.1 6.14.0",
    "npm:fastify": "4.24.0 4.24.1 4.24.2 4.24.3 4.25.0 4.25.1 4.25.2 4.26.0 4.26.1 4.26.2 4.27.0",
    "npm:minimist": "1.2.0 1.2.2 1.2.3 1.2.5 1.2.6 1.2.7 1.2.8",
}
HELD_OUT = {
    "pypi:werkzeug": "3.0.0 3.0.1 3.0.2 3.0.3 3.0.4 3.0.5 3.0.6 3.1.0 3.1.1 3.1.2 3.1.3",
    "pypi:tomlkit": "0.12.0 0.12.1 0.12.2 0.12.3 0.12.4 0.12.5 0.13.0 0.13.2",
    "npm:pino": "8.15.0 8.15.1 8.16.0 8.16.1 8.16.2 8.17.0 8.17.1 8.17.2 8.18.0 8.19.0 8.20.0 8.21.0",
    "npm:find-my-way": "7.6.0 7.6.1 7.6.2 7.7.0 8.0.0 8.1.0 8.2.0 8.2.2",
}


def fetch(package, version, cache):
    registry, name = package.split(":")
    folder = cache / f"{registry}-{name}-{version}"
    if not any(folder.glob("*gz")):
        folder.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name]
        command = [*pip, f"{name}=={version}"] if registry == "pypi" else ["npm", "pack", f"{name}@{version}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return next(folder.glob("*gz"))


def tree_of(repo, archive):
    with tempfile.TemporaryDirectory() as folder, repo.scratch_index() as git:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        git.run("--work-tree", str(next(Path(folder).iterdir())), "add", "--all", "--force")
        return git.text("write-tree")


def measure(title, packages, repo, cache, options):
    from twokey.gate.patterns.scan import scan
    from twokey.gate.patterns.source import language_of
    from twokey.gate.test_files.paths import is_test_path
    from twokey.workspace.trees import changes, take_paths

    total, kinds = Counter(), Counter()
    for package, versions in packages.items():
        trees = {version: tree_of(repo, fetch(package, version, cache)) for version in versions.split()}
        for old, new in pairwise(trees):
            base = trees[old]
            if options.tests_first:
                base = take_paths(repo, base, trees[new], list(filter(is_test_path, repo.files(trees[new]))))
            started = time.process_time()
            files = changes(repo, base, trees[new])
            found = [f for f in scan(repo, base, trees[new], files) if f.level == "review"]
            total.update(
                seconds=time.process_time() - started,
                releases=1,
                flagged_releases=bool(found),
                files=sum(bool(language_of(file.path) and file.added) for file in files),
                flagged_files=len({finding.path for finding in found}),
                lines=sum(file.added for file in files if language_of(file.path)),
            )
            kinds.update(finding.kind for finding in found)
            for finding in found if options.show else ():
                print(f"  {package} {new} {finding.kind}: {finding.message}")
    print(f"{title}: {total['lines']:,} added lines of code, {total['seconds']:.1f} CPU-seconds")
    for unit in ("releases", "files"):
        flagged = total[f"flagged_{unit}"]
        print(f"  {unit} flagged: {flagged} of {total[unit]} ({flagged / total[unit]:.1%})")
    print(f"  kinds: {dict(kinds)}")


def main():
    from twokey.workspace.repo import Repo

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path(__file__).parent.parent / ".tools/releases")
    parser.add_argument("--show", action="store_true", help="print each finding")
    parser.add_argument("--tests-first", action="store_true", help="put each release's tests on the base")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True, env={"PATH": os.environ["PATH"]})
        for title, packages in (("Tuned on", TUNED_ON), ("Held out", HELD_OUT)):
            measure(title, packages, Repo.discover(Path(folder)), options.cache.resolve(), options)


if __name__ == "__main__":
    main()
