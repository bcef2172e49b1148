"""How often the embedded model's first answer passes each lane of the sample project.

Usage: python bench/model.py [RUNS] [MODEL]. It downloads the model on first use, and takes every core.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import twokey
from twokey.agents.local import agent
from twokey.agents.protocol import Job
from twokey.domain.activity import Line
from twokey.domain.home import Home
from twokey.domain.route import Route
from twokey.domain.settings import Provider
from twokey.domain.terms import Terms
from twokey.planning.briefs import lane_brief
from twokey.planning.plans import load_plan
from twokey.workspace.sandbox import Jail

SAMPLE = Path(twokey.__file__).with_name("cli") / "data" / "sample"


def show(said):
    if isinstance(said, Line) and (said.kind == "notice" or os.environ.get("VERBOSE")):
        print(f"  {said.kind:7}{said.text}", file=sys.stderr)


async def passes(plan, lane, model, home, folder):
    shutil.copytree(SAMPLE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    jail, route = Jail(folder, os.environ), Route(provider="local", model=model)
    brief = lane_brief(plan, lane, Terms(), "HEAD")
    await agent.run(Job(brief, route, Provider(kind="local"), home, lane.name, 1, jail, jail), show)
    check = subprocess.run(lane.checks[0].run, shell=True, cwd=folder, capture_output=True, check=False)
    return check.returncode == 0


async def main(runs="10", model="default"):
    plan, results = load_plan(SAMPLE / "plan.toml"), []
    with tempfile.TemporaryDirectory() as scratch:
        home = Home.at(Path(scratch, "home"))
        for run in range(1, int(runs) + 1):
            started = time.monotonic()
            lanes = [
                passes(plan, lane, model, home, Path(scratch, f"{run}{lane.name}")) for lane in plan.lanes
            ]
            results.append(await asyncio.gather(*lanes))
            print(f"run {run}: {sum(results[-1])} of {len(lanes)} lanes, {time.monotonic() - started:.0f} s")
    print(f"both lanes pass at the first attempt: {sum(map(all, results))} of {runs} (target: most)")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
