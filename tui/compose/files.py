"""The form's plan as a file: loading one, saving one, and editing it in the user's editor."""

import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from ...coordinator.api.plans import TEXT_SUFFIXES, load_plan, plan_from, plan_to_toml
from ...domain.documents import parse_document, read_text
from ...domain.errors import UserError
from ...domain.plan import LONE_LANE, Plan
from ...domain.text import visible
from ..base import Page
from ..dialogs import Confirm, Prompt
from ..editor import edit_text
from ..saving import path_of, save_text
from .form import PlanForm

Take = Callable[[Plan], object]
_FENCE = "\n+++\n"


class _AboutEdits(Confirm):
    def __init__(self, title: str, message: str, yes: str, edited: str) -> None:
        super().__init__(title, message, yes=yes, no="Drop my edits")
        self._edited = edited

    def unsent(self) -> str:
        return self._edited


def as_markdown(form: PlanForm) -> str:
    """All that is in the form, valid or not, with the fields as front matter."""
    fields = {name: value for name, value in form.data().items() if name not in ("goal", "background")}
    if fields["lanes"] == [{"name": LONE_LANE}]:
        del fields["lanes"]
    return f"{_FENCE.lstrip()}{tomlkit.dumps(fields)}{_FENCE}{form.box.text}"


def from_markdown(form: PlanForm, text: str) -> None:
    """The other way. A file that was edited into something else goes into the box whole."""
    fields, _, rest = text.removeprefix(_FENCE.lstrip()).partition(_FENCE)
    with suppress(ValueError, TypeError, AttributeError):
        form.fill(tomllib.loads(fields))
        text = rest
    form.box.insert(visible(text))


def load(page: Page[Any], take: Callable[[Plan | str], object], refuse: Callable[[str], object]) -> None:
    """Markdown and plain text go into the box as they are."""

    def read(typed: str) -> Plan | str:
        path = path_of(page, typed)
        return read_text(path) if path.suffix.lower() in TEXT_SUFFIXES else load_plan(path)

    prompt = Prompt("Load a file", "Markdown, or a plan in TOML, JSON or YAML.", placeholder="plan.toml")
    page.push(prompt, lambda typed: page.call(lambda: read(typed), take, failed=refuse))


def save(page: Page[Any], plan: Plan) -> None:
    save_text(page, "Save the plan", "plan.toml", lambda: plan_to_toml(plan))


def edit(page: Page[Any], form: PlanForm, take: Take) -> None:
    try:
        text = plan_to_toml(form.plan())
    except UserError:
        text = tomlkit.dumps({"goal": "", **form.data()})
    _edit(page, text, take)


def _edit(page: Page[Any], text: str, take: Take, *, again: bool = False) -> None:
    if (result := page.guarded(lambda: edit_text(page.app, text, "plan.toml"))) is None:
        return
    edited, failed = result
    if not failed or (again and edited == text):
        _take(page, edited, take)
    elif edited == text:
        page.notify("The editor ended with an error. The form is as it was.", severity="warning")
    else:
        message = "The editor ended with an error, after saving."
        dialog = _AboutEdits("Take the edits?", message, "Take them", edited)
        page.push(dialog, lambda _: _take(page, edited, take))


def _take(page: Page[Any], edited: str, take: Take) -> None:
    try:
        take(plan_from(parse_document(edited, "The plan"), "The plan"))
    except UserError as error:
        dialog = _AboutEdits("The plan has a mistake", str(error), "Edit again", edited)
        page.push(dialog, lambda _: _edit(page, edited, take, again=True))
