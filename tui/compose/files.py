"""The form's plan as a file: loading one, saving one, and editing it in the user's editor."""

from collections.abc import Callable
from typing import Any

import tomlkit

from ...domain.documents import parse_document
from ...domain.errors import UserError
from ...domain.plan import Plan
from ...planning.plans import load_plan, plan_from, plan_to_toml
from ..base import Page
from ..dialogs import Confirm, Prompt
from ..editor import edit_text
from ..saving import path_of, save_text
from .form import PlanForm

Take = Callable[[Plan], object]


def load(page: Page[Any], take: Take, refuse: Callable[[str], object]) -> None:
    def read(typed: str) -> None:
        page.call(lambda: load_plan(path_of(page, typed)), take, failed=refuse)

    page.push(Prompt("Load a plan", "A TOML, JSON or YAML file.", placeholder="plan.toml"), read)


def save(page: Page[Any], plan: Plan) -> None:
    save_text(page, "Save the plan", "plan.toml", lambda: plan_to_toml(plan))


def edit(page: Page[Any], form: PlanForm, take: Take) -> None:
    try:
        text = plan_to_toml(form.plan())
    except UserError:
        text = tomlkit.dumps({"goal": "", **form.data()})
    _edit(page, text, take)


def _edit(page: Page[Any], text: str, take: Take) -> None:
    if (edited := page.guarded(lambda: edit_text(page.app, text, "plan.toml"))) is None:
        return
    try:
        take(plan_from(parse_document(edited, "The plan"), "The plan"))
    except UserError as error:
        dialog = Confirm("The plan has a mistake", str(error), yes="Edit again", no="Drop my edits")
        page.push(dialog, lambda _: _edit(page, edited, take))
