"""`init`: propose a `twokey.toml`, try it, and save it."""

import asyncio
import os
from pathlib import Path

import click

from ..coordinator.api import Client
from ..coordinator.api.setup import (
    Site,
    error_in,
    project_text,
    propose_project,
    save_project,
    trial_of,
    unmatched,
)
from ..domain.errors import Refusal
from ..domain.project import PROJECT_FILE, Project, load_project
from ..domain.text import count, some
from ..domain.verdict import BaseResult, CheckRun
from .common import interactive, json_option, note, open_client, print_json, say

_TAIL_LINES = 15
_TRIED_FIELDS = {"command", "step", "passed", "exit_code", "seconds", "failing"}


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Try the proposal and save it, without asking.")
@click.option("--no-try", is_flag=True, help="Run neither setup nor checks.")
@json_option
def init(yes: bool, no_try: bool, as_json: bool) -> None:
    """Propose setup, copied and linked files, and checks for this repository.

    Without a terminal or --yes, it prints the proposal, and runs and saves nothing.
    """
    client = open_client()
    root, show = client.repo.root, note if as_json else say
    project = propose_project(root)
    text, new = project_text(root, project), project != load_project(root)
    if text:
        show(text.rstrip("\n"))
    if not project.checks:
        note(f"Found no tests that can run here. Install the project, or write `checks` in {PROJECT_FILE}.")
    for warning in unmatched(root, project.preparation):
        note(warning)
    trial = BaseResult()
    runnable = bool(project.setup or project.checks.get("default")) and not no_try
    if runnable and _wanted("Try this on HEAD, in a clean checkout?", yes):
        trial = _try(client, project)
    broken = [run for run in trial.runs if not run.passed and (trial.findings or not _tests_ran(run, root))]
    saved = new and _wanted(f"Save {PROJECT_FILE}?", yes, default=not broken)
    if saved:
        save_project(root, project)
        note(f"Saved {root / PROJECT_FILE}. Commit it to share it, and run `twokey` to start a task.")
    elif text and not broken:
        note(
            "Nothing was saved. `twokey init --yes` tries and saves it." if new else "That is saved already."
        )
    if as_json:
        proposed = project.model_dump(mode="json", exclude_defaults=True)
        tried = [run.model_dump(mode="json", include=_TRIED_FIELDS) for run in trial.runs]
        print_json({"project": proposed, "tried": tried, "saved": saved})
    if broken:
        fix = f"Correct it in {PROJECT_FILE}"
        if new and not saved:
            fix = f"Nothing was saved. Save it with `twokey init --yes --no-try` and correct {PROJECT_FILE}"
        raise Refusal(f"`{broken[0].command}` fails on HEAD. {fix}, then run `twokey init` again.")


def _wanted(question: str, yes: bool, default: bool = True) -> bool:
    """With --yes, the default answer."""
    return default if yes else interactive() and click.confirm(question, default=default, err=True)


def _try(client: Client, project: Project) -> BaseResult:
    note("Trying it on HEAD…")
    trial = asyncio.run(trial_of(Site(client.repo, client.home, client.config), project))
    for run in trial.runs:
        note(f"{'✔' if run.passed else '✘'} {run.command}  {run.seconds:.1f} s")
        if not run.passed:
            _explain(run, client.repo.root, outside_cause=bool(trial.findings))
    for finding in trial.findings:
        note(finding.message)
    return trial


def _tests_ran(run: CheckRun, root: Path) -> bool:
    """A file that can't be loaded fails under its own name, with no test's."""
    return bool(run.failing) and (
        run.tests_passed > 0 or not all(os.path.isfile(root / id) for id in run.failing)
    )


def _explain(run: CheckRun, root: Path, *, outside_cause: bool) -> None:
    note("\n".join(f"  {line}" for line in run.output.strip().split("\n")[-_TAIL_LINES:]))
    if outside_cause or not run.failing:
        return
    if not _tests_ran(run, root):
        note(f"No test could be loaded: {error_in(run.output)}")
        note("Install the project as its own docs say, or add a `setup` command that does.")
    else:
        note(
            f"The command works, with {count(len(run.failing), 'test')} failing already: {some(run.failing)}"
        )
        note(f'If no task is meant to mend that, put known_failures = "base" at the top of {PROJECT_FILE}.')
