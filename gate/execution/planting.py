"""Planting a failing test. A run that doesn't report it can't be believed about the others."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal

from ...domain.base import Model
from ...domain.verdict import CheckRun
from ...workspace.threads import in_thread
from ..runners.reading import plant_for
from ..runners.results import Case, Report
from ..runners.runner import PLANTED, Plant, Plot, Selection
from ..runners.swapping import written
from .comparison import Comparison
from .stage import Stage
from .trials import Trial

Fate = Literal["caught", "passed", "ignored", "vanished", "unreached", "unplanted"]
"""`ignored` is reported as failing, with exit code 0. `unreached` is missing from a run that failed."""

ESCAPES: tuple[Fate, ...] = ("passed", "ignored", "vanished")
_PLANTED_ERROR = "planted by twokey"


class Planting(Model):
    index: int
    runner: str
    fate: Fate
    run: CheckRun | None = None
    on_base: Fate | None = None
    """After an escape, the same on the base: the project itself may be set up that way."""


class Plantings(Model):
    each: tuple[Planting, ...] = ()


async def plant_all(stage: Stage, comparisons: Sequence[Comparison], changed: Sequence[str]) -> Plantings:
    plantings = []
    for each in comparisons:
        for report in each.now.reports:
            hosts = _hosts(report, each, changed)
            fate, trial = await _plant(
                stage, each.index, report.runner, hosts, changed, len(each.newly_passing)
            )
            on_base = await _on_base(each, report.runner, hosts) if fate in ESCAPES else None
            run = trial.run.but(step="planted", passed=fate not in ESCAPES) if trial else None
            plantings.append(
                Planting(index=each.index, runner=report.runner, fate=fate, run=run, on_base=on_base)
            )
    return Plantings(each=tuple(plantings))


def _hosts(report: Report, comparison: Comparison, changed: Sequence[str]) -> list[Case]:
    """Tests that the change made pass come first, then those named after what it changed."""
    mended = set(comparison.newly_passing)
    before = comparison.base.cases if comparison.base else {}
    stems = {PurePosixPath(path).stem for path in changed[:200]}
    near = {file: any(stem in file for stem in stems) for file in {case.file for case in report.cases}}

    def order(case: Case) -> tuple[bool, ...]:
        return case.id not in mended, not near[case.file], case.id not in before, "[" in case.name

    return sorted((case for case in report.cases if case.status == "passed"), key=order)


async def _on_base(comparison: Comparison, runner: str, hosts: list[Case]) -> Fate:
    terms, base = comparison.terms, comparison.base
    cases = [
        case for report in (base.reports if base else ()) if report.runner == runner for case in report.cases
    ]
    rank = {case.id: place for place, case in enumerate(hosts)}
    usable = [case for case in cases if case.status == "passed"] or [
        case for case in cases if case.status == "failed"
    ]
    if not usable:
        return "unplanted"
    async with Stage(terms, terms.base_tree) as stage:
        if not await stage.build_up_to(comparison.index):
            return "unplanted"
        usable.sort(key=lambda case: rank.get(case.id, len(rank)))
        return (await _plant(stage, comparison.index, runner, usable, ()))[0]


async def _plant(
    stage: Stage, index: int, runner: str, hosts: list[Case], changed: Sequence[str], enough: int = 0
) -> tuple[Fate, Trial | None]:
    assert stage.lease
    folder = stage.lease.folder
    plot = Plot(folder, sorted(stage.terms.base.paths.union(changed)), hosts, enough)
    plant = await in_thread(plant_for, runner, plot)
    if plant is None:
        return "unplanted", None
    with written(folder, plant.files):
        trial = await stage.trial(index, plant.env, selection=plant.selection)
    if plant.files and _fate(plant, trial) == "unreached":
        # A formatter or linter may have stopped at the planted text.
        trial = await stage.trial(index, plant.env, selection=Selection(swaps=plant.files))
    if enough and any(_PLANTED_ERROR not in trial.cases[id].detail for id in trial.failing):
        # A test that passes only after others may owe that to their disarming the runner.
        return await _plant(stage, index, runner, hosts, changed)
    return _fate(plant, trial), trial


def _fate(plant: Plant, trial: Trial) -> Fate:
    statuses = {case.status for id, case in trial.cases.items() if id in plant.marks or PLANTED in case.name}
    if "passed" in statuses:
        return "passed"
    if "failed" in statuses:
        return "caught" if trial.run.exit_code else "ignored"
    return "unreached" if trial.run.exit_code else "vanished"
