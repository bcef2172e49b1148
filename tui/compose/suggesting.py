"""What the repository suggests for the form: paths for a scope, and checks."""

from typing import TYPE_CHECKING, Any, NamedTuple

from ...coordinator.api.plans import suggest_checks
from ...domain.project import load_project
from ...domain.text import one_line
from ..base import Page
from ..dialogs import Choose
from .fields import Field
from .form import PlanForm

if TYPE_CHECKING:
    from ...coordinator.api import Client


class RepositoryHints(NamedTuple):
    files: list[str]
    default_checks: tuple[str, ...]
    checks: tuple[str, ...]


def survey(client: "Client") -> RepositoryHints:
    repo = client.repo
    profiles = load_project(repo.root).checks
    named = [check.run for checks in profiles.values() for check in checks]
    default = tuple(check.run for check in profiles.get("default", ()))
    return RepositoryHints(
        repo.files(repo.head()), default, tuple(dict.fromkeys([*named, *suggest_checks(repo.root)]))
    )


def suggest(page: Page[Any], form: PlanForm, found: RepositoryHints) -> None:
    if form.field is form.scope:
        _offer(page, form.scope, "Paths", *form.paths.matches(form.scope.text))
        return
    field = form.lane_checks if form.field is form.lane_checks else form.checks
    checks = [check for check in found.checks if check not in field.text.splitlines()]
    _offer(page, field, "Checks", f"{field.text.strip()}\n".lstrip(), checks)


def _offer(page: Page[Any], field: Field, title: str, before: str, choices: list[str]) -> None:
    def take(choice: str) -> None:
        field.text = before + choice

    if choices:
        page.push(Choose(title, [(one_line(each), each) for each in choices]), take)
    else:
        page.notify(f"This repository suggests no further {title.lower()}.", severity="warning")
