"""pytest and unittest. A probe inside Python reports on them; failing that, their own reports do."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator

from ...workspace.environment import PYTHON_HOOK
from .junit import read_junit
from .results import Case, Report, Status
from .runner import DATA, Framework, Plant, Plot, Watch

SUMMARY = "unittest (summary)"
_SPARE_REPORT = "pytest.xml"
_MOST_HOSTS = 3
_TOX_TABLES = ("testenv", "env_run_base", "tool.tox.env_run_base")
"""What every environment builds on, in tox.ini, tox.toml and pyproject.toml.

A tox that pipx starts with `-E` loads no probe that could pass itself on.
"""
_PROGRAM = re.compile(r"(?<![\w/.-])(python[\d.]*|pytest|py\.test|coverage|uv|poetry|pdm|pipenv)(?![\w.-])")
_SUMMARY = re.compile(
    r"^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.MULTILINE
)
_FAULT = re.compile(
    r"^={70}\n(?:FAIL|ERROR): (\S+) \(([\w.]+)\)(.*?)(?=^={70}|^-{70}\nRan )", re.M | re.DOTALL
)


def _watch(watch: Watch) -> None:
    watch.env |= {"TWOKEY_PROBE_PYTHON": str(DATA / "python"), "TWOKEY_PROBE_HOOK": PYTHON_HOOK}
    if PYTHON_HOOK not in watch.env.get("PYTHONPATH", "").split(os.pathsep):
        watch.prepend("PYTHONPATH", PYTHON_HOOK, os.pathsep)
    if not watch.report:
        # For a Python that ignores PYTHONPATH. The probe takes this out again.
        spare = shlex.quote(f"--junitxml={watch.logs / _SPARE_REPORT}")
        watch.prepend("PYTEST_ADDOPTS", spare)
        watch.env["TWOKEY_PROBE_SPARE"] = spare
    for table in _TOX_TABLES:
        watch.prepend("TOX_OVERRIDE", f"{table}.pass_env+=PYTHONPATH,TWOKEY_*", ";")
    if selection := watch.selection:
        only = {"files": sorted(selection.files), "others": sorted(selection.others)}
        only["skipped"] = [case.id for case in selection.skipped if case.file in selection.files]
        (watch.logs / "only.json").write_text(json.dumps(only))
    if "PYTHONPATH" not in watch.script:
        return
    if shlex.quote(PYTHON_HOOK) == PYTHON_HOOK:
        watch.command = re.sub(r"\bPYTHONPATH=(?=[^\s;])", f"PYTHONPATH={PYTHON_HOOK}:", watch.command)
    for program in sorted({"python", "python3", *_PROGRAM.findall(watch.script)}):
        watch.shim(program, "python.sh")


def _read(watch: Watch, output: str) -> Iterator[Report]:
    probed = [Report(name, tuple(cases)) for name in ("pytest", "unittest") for cases in watch.logged(name)]
    yield from probed
    spare = watch.logs / _SPARE_REPORT
    if probed:
        return
    if spare.exists() and (cases := read_junit(spare)) is not None:
        yield Report("pytest (JUnit)", cases)
    elif summaries := _SUMMARY.findall(output):
        yield Report(SUMMARY, tuple(_summarised(summaries, output)))


def _summarised(summaries: list[tuple[str, str]], output: str) -> Iterator[Case]:
    """unittest names only its failures, so the other tests are numbered."""
    failed = {
        name: Case(owner.removesuffix(f".{name}"), name, "failed", text)
        for name, owner, text in _FAULT.findall(output)
    }
    yield from failed.values()
    ran = sum(int(total) for total, _ in summaries)
    skipped = sum(
        int(n) for _, notes in summaries for n in re.findall(r"(?:skipped|expected failures)=(\d+)", notes)
    )
    counts: dict[Status, int] = {"passed": ran - skipped - len(failed), "skipped": skipped}
    for status, number in counts.items():
        yield from (Case("", f"{status} test[{n + 1}]", status) for n in range(min(number, 100_000)))


def with_names(report: Report, earlier: Iterable[Case]) -> Report:
    """A summary names a test only while it fails. One that no longer does is taken for one of the passes."""
    if report.runner != SUMMARY:
        return report
    present = {case.id for case in report.cases}
    mended = [case for case in earlier if case.status == "failed" and case.id not in present]
    cases = [
        mended.pop()._replace(status="passed", detail="") if mended and case.status == "passed" else case
        for case in reversed(report.cases)
    ]
    return Report(SUMMARY, tuple(reversed(cases)))


def _plant(runner: str, plot: Plot) -> Plant | None:
    hosts = tuple(case.id for case in plot.cases if case.name)[: min(plot.enough or _MOST_HOSTS, _MOST_HOSTS)]
    return Plant(hosts, env={"TWOKEY_PROBE_PLANT": "\n".join(hosts)}) if hosts else None


PYTHON = Framework(("pytest", "unittest"), _read, _watch, _plant, narrows=True)
