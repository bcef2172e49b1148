"""Replays the last commits of any local clone through the gate, as if an agent had written each.

    python bench/commits.py CLONE [-n 20] [--skip 0] [--check COMMAND]...

It uses the clone's twokey.toml, so run `twokey init` there first. Nothing is committed, and history is
temporary. A rejected commit's checks are run again in a plain clone, to show who is wrong.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tomlkit

from twokey.domain.project import load_project
from twokey.workspace.placing import expanded, place

CHILD = """git restore --source="$1" --staged --worktree :/ && echo '{"decision": "implemented"}'"""


def git(clone, *arguments):
    ran = subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, check=True)
    return ran.stdout.strip()


def judged(clone, home, commit, subject, checks):
    child = {"kind": "command", "command": ["sh", "-c", CHILD, "child", commit]}
    config = {"attempts": 1, "mutation_budget": 0, "providers": {"history": child}}
    (home / "config.toml").write_text(tomlkit.dumps(config))
    options = [part for check in checks for part in ("--check", check)]
    command = [sys.executable, "-m", "twokey", "run", "-", "--from", f"{commit}^", "--json", *options]
    env = os.environ | {"TWOKEY_HOME": str(home)}
    ran = subprocess.run(command, cwd=clone, env=env, input=subject, capture_output=True, text=True)
    return json.loads(ran.stdout) if ran.stdout else {"error": ran.stderr}


def own_checks_pass(clone, commit, checks):
    project = load_project(clone)
    commands = [*project.setup, *(checks or [check.run for check in project.checks["default"]])]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "clone")
        git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", folder)
        git(folder, "checkout", "--quiet", commit)
        place(clone, folder, expanded(clone, project.preparation))
        linked = [str(folder / link / "bin") for link in project.links]
        env = os.environ | {"PATH": os.pathsep.join([*linked, os.environ["PATH"]])}
        env["PYTHONPATH"] = os.pathsep.join([str(folder / "src"), str(folder)])
        ran = subprocess.run(" && ".join(commands), shell=True, cwd=folder, env=env, capture_output=True)
    return ran.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("-n", type=int, default=20, help="How many commits.")
    parser.add_argument("--skip", type=int, default=0, help="Leave out this many of the newest.")
    parser.add_argument("--check", action="append", default=[], help="In place of the clone's own checks.")
    args = parser.parse_args()
    clone, verdicts = args.clone.resolve(), Counter()
    chosen = ("--first-parent", "--min-parents=1", f"-n{args.n}", f"--skip={args.skip}")
    commits = git(clone, "log", *chosen, "--reverse", "--format=%h %s").splitlines()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as home:
        for commit, _, subject in (line.partition(" ") for line in commits):
            report = judged(clone, Path(home), commit, subject, args.check)
            verdict = report.get("verdict") or "not run"
            if verdict == "rejected":
                passes = own_checks_pass(clone, commit, args.check)
                verdict += ", though its checks pass" if passes else ", and its checks fail"
            verdicts[verdict] += 1
            print(f"{commit} {verdict:12} {subject[:70]}")
            if "error" in report:
                print(f"    {report['error']}")
            for finding in report.get("findings", ()):
                if finding["level"] != "note":
                    print(f"    {finding['kind']}: {finding['message'][:400]}")
    print(f"{len(commits)} commits: " + "; ".join(f"{n} {verdict}" for verdict, n in verdicts.most_common()))


if __name__ == "__main__":
    main()
