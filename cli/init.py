"""`init`: propose a `twokey.toml`, try it, and save it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..domain.errors import Refusal
from .common import interactive, json_option, note, open_client, print_json, say

if TYPE_CHECKING:
    from ..coordinator.api import Client
    from ..domain.project import Project
    from ..domain.verdict import CheckRun

_TAIL_LINES = 15


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Try the proposal and save it, without asking.")
@click.option("--no-try", is_flag=True, help="Run neither setup nor checks.")
@json_option
def init(yes: bool, no_try: bool, as_json: bool) -> None:
    """Propose setup, copied and linked files, and checks for this repository.

    Without a terminal or --yes, it prints the proposal, and runs and saves nothing.
    """
    from ..coordinator.api.setup import project_text, propose_project, save_project
    from ..domain.project import PROJECT_FILE, load_project

    client = open_client()
    root, show = client.repo.root, note if as_json else say
    project = propose_project(root)
    text, new = project_text(root, project), project != load_project(root)
    if text:
        show(text.rstrip("\n"))
    else:
        note(f"Found no lock file or test runner. Write {PROJECT_FILE} yourself, or pass --check to `run`.")
    runnable = bool(project.setup or project.checks.get("default")) and not no_try
    runs = (
        _try(client, project) if runnable and _wanted("Try this on HEAD, in a clean checkout?", yes) else []
    )
    broken = [run for run in runs if not run.passed and not run.failing]
    saved = new and _wanted(f"Save {PROJECT_FILE}?", yes, default=not broken)
    if saved:
        save_project(root, project)
        note(f"Saved {root / PROJECT_FILE}.")
    elif text:
        note(
            "Nothing was saved. `twokey init --yes` tries and saves it." if new else "That is saved already."
        )
    if as_json:
        fields = {"command", "step", "passed", "exit_code", "seconds", "failing"}
        tried = [run.model_dump(mode="json", include=fields) for run in runs]
        print_json(
            {
                "project": project.model_dump(mode="json", exclude_defaults=True),
                "tried": tried,
                "saved": saved,
            }
        )
    if broken:
        fix = f"Correct it in {PROJECT_FILE}" if saved or not new else f"Write your own {PROJECT_FILE}"
        raise Refusal(f"`{broken[0].command}` fails on HEAD. {fix}, then run `twokey init` again.")


def _wanted(question: str, yes: bool, default: bool = True) -> bool:
    """With --yes, the default answer."""
    return default if yes else interactive() and click.confirm(question, default=default, err=True)


def _try(client: "Client", project: "Project") -> Sequence["CheckRun"]:
    import asyncio

    from ..coordinator.api.setup import Site, try_project
    from ..domain.text import count, some

    note("Trying it on HEAD…")
    runs = asyncio.run(try_project(Site(client.repo, client.home, client.config), project))
    for run in runs:
        note(f"{'✔' if run.passed else '✘'} {run.command}  {run.seconds:.1f} s")
        if run.failing:
            note(f"  {count(len(run.failing), 'test')} failing already: {some(run.failing)}")
            note('  To let lanes pass in spite of them, add known_failures = "base".')
        elif not run.passed:
            note("\n".join(f"  {line}" for line in run.output.strip().split("\n")[-_TAIL_LINES:]))
    return runs
