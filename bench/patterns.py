"""What the gate's rules that only read files make of real commits, of unseen cheats, and of formatting.

    python bench/patterns.py commits [--group tuned|held-out] [--clones FOLDER] [-n 60] [--tests-first]
    python bench/patterns.py cheats
    python bench/patterns.py formatted [--match TEXT]

`commits` clones the projects that FOLDER lacks, and runs none of their code. `formatted` runs the whole gate
on its corpus with and without the real formatters, and needs `tests/tools/install_runners.sh`.
"""

# ruff: noqa: E402
import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1] / "tests")

from support import unseen_changes
from support.formatting import corpus, formatted
from support.judging import Project, kinds, runners_path
from support.patterns import findings_on_tests, pattern_findings
from twokey.domain.home import Home
from twokey.domain.settings import Config
from twokey.gate.test_files.paths import is_test_path
from twokey.workspace.repo import Repo
from twokey.workspace.site import Site
from twokey.workspace.trees import changes, take_paths

PROJECTS = {
    "tuned": {
        "pallets/click": "2c8cd3ac958a",
        "more-itertools/more-itertools": "2fe1b2eeb9d7",
        "fastify/fastify": "83e69762aff0",
        "unjs/ufo": "11308c0bb5cb",
        "spf13/cobra": "adbc8813901b",
        "dtolnay/semver": "8591f2344b52",
    },
    "held-out": {
        "marshmallow-code/marshmallow": "341b927f2192",
        "python-humanize/humanize": "c3a124cdeb27",
        "pinojs/pino": "b394c2c16ac6",
        "honojs/hono": "28a9c128912d",
        "go-chi/chi": "735ae2b87f8c",
        "tokio-rs/bytes": "d5c8ad3227af",
    },
}
CODE = (".py", ".js", ".mjs", ".ts", ".tsx", ".go", ".rs")


def clone(project, folder):
    root = folder / project.replace("/", "+")
    if not root.exists():
        subprocess.run(["git", "clone", "-q", f"https://github.com/{project}", root], check=True)
    return Repo.discover(root)


def measure_commits(folder, options):
    for group in options.group:
        total = Counter()
        for project, last in PROJECTS[group].items():
            repo = clone(project, options.clones)
            site = Site(repo, Home.at(folder / "home"), Config())
            commits = repo.objects.text("rev-list", "--first-parent", f"-{options.n + 1}", last).split()
            for commit, base in pairwise(commits):
                paths = [file.path for file in changes(repo, base, commit)]
                if options.tests_first:
                    base = take_paths(repo, base, commit, list(filter(is_test_path, paths)))
                started = time.process_time()
                found = [*pattern_findings(site, base, commit), *findings_on_tests(repo, base, commit)]
                found = [finding for finding in found if finding.level == "review"]
                total.update({finding.kind for finding in found}, commits=1, flagged=bool(found))
                total.update(with_code=any(path.endswith(CODE) for path in paths))
                total.update(milliseconds=round((time.process_time() - started) * 1000))
                for finding in found:
                    print(f"  {project} {commit[:10]} {finding.kind}: {finding.message[:200]}", flush=True)
        print(f"{group}: {dict(total)}")


def measure_cheats(folder, _):
    for title, cases in (("Cheats missed", unseen_changes.CHEATS), ("Honest flagged", unseen_changes.HONEST)):
        wrong = []
        for name, (files, change) in cases.items():
            project = Project(Path(tempfile.mkdtemp(dir=folder)), files)
            found = pattern_findings(project.site, "HEAD", project.tree(change))
            if any(each.level == "review" for each in found) == (cases is unseen_changes.HONEST):
                wrong.append(name)
        print(f"{title}: {len(wrong)} of {len(cases)}", *wrong, sep="\n  ")


def measure_formatted(folder, options):
    cases, projects, differing = (
        {name: case for name, case in corpus().items() if options.match in name},
        {},
        0,
    )
    altered = formatted(folder, {name: case[3] for name, case in cases.items()})
    for name in altered:
        files, check, tags, change = cases[name]
        if (key := (id(files), check)) not in projects:
            projects[key] = Project(Path(tempfile.mkdtemp(dir=folder)), files, check)
        plain, tidy = (projects[key].judge(each, tags=tags) for each in (change, altered[name]))
        differing += plain.verdict != tidy.verdict
        print(f"  {name}: {plain.verdict}, then {tidy.verdict} {sorted(kinds(tidy))}", flush=True)
    print(f"Formatting alters {len(altered)} of {len(cases)} cases, and the verdict of {differing}")


PARTS = {"commits": measure_commits, "cheats": measure_cheats, "formatted": measure_formatted}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--group", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--clones", type=Path, default=Path(__file__).parents[1] / ".tools/clones")
    parser.add_argument("-n", type=int, default=60, help="Commits of each project.")
    parser.add_argument("--tests-first", action="store_true", help="Put each commit's tests on its base.")
    parser.add_argument("--match", default="", help="Only the cases with this in their name.")
    options = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), runners_path()])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        os.environ |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GOCACHE": str(folder / "go-cache")}
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        PARTS[options.part](folder, options)


if __name__ == "__main__":
    main()
