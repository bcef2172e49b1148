"""Offering a `twokey.toml`: what a fresh checkout of this repository seems to need."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ...coordinator.api import Query
from ...coordinator.api.setup import Site, propose_project, save_project, trial_of
from ...domain.project import PROFILE_FILE, PROJECT_FILE, Project
from ..base import Dialog, Page, key
from ..literal import BAD, BUSY, Part, lines
from ..prose import Paragraph, labelled
from .base_trial import results

if TYPE_CHECKING:
    from ...coordinator.api import Client

_FEW = 50


def offer_project(page: Page[Any], saved: Callable[[], object], *, asked: bool) -> None:
    """Unasked, it is offered only before the first delegation, and if a checkout needs preparing."""
    client = page.client

    def propose() -> Project | str:
        root = client.repo.root
        if name := next((name for name in (PROJECT_FILE, PROFILE_FILE) if (root / name).exists()), None):
            return f"This repository has a {name} already. Edit that."
        earlier = client.store.search(Query(git_dir=str(client.repo.git_dir), limit=_FEW))
        if not asked and any(each.kind == "work" for each in earlier):
            return ""
        project = propose_project(root)
        prepares = project.setup or project.copies or project.links
        return (
            project if prepares or (asked and project.checks) else "Its files suggest no setup and no checks."
        )

    def offer(found: Project | str) -> None:
        if isinstance(found, Project) and page.app.screen is page:
            page.push(ProjectDialog(client, found), lambda _: saved())
        elif asked and isinstance(found, str):
            page.notify(found, severity="warning")

    page.call(propose, offer, failed=None if asked else lambda _: None)


class ProjectDialog(Dialog[bool]):
    DEFAULT_CSS = "ProjectDialog VerticalScroll { height: auto; max-height: 65vh; }"
    BINDINGS = [
        # It can open just as Enter is pressed to approve, so Enter must not write a file.
        key("s", "save", "save", f"Write {PROJECT_FILE}"),
        key("t", "try", "try first", "Run these commands in a fresh checkout of HEAD"),
        key("escape", "back", "not now", "Go on without it"),
    ]

    def __init__(self, client: "Client", project: Project) -> None:
        super().__init__(f"Save a {PROJECT_FILE}?")
        self.client, self.project = client, project
        self._results, self._trying = Static(), False

    def body(self) -> ComposeResult:
        project = self.project
        with VerticalScroll():
            yield Paragraph("Agents work in a fresh copy of the repository. twokey suggests for it:\n")
            yield from labelled("Setup", project.setup)
            yield from labelled("Copy", project.copies)
            yield from labelled("Link", project.links)
            yield from labelled("Checks", [check.run for check in project.checks.get("default", ())])
            yield self._results

    def why_not(self, action: str) -> str | None:
        return "It is being tried." if action == "try" and self._trying else None

    def action_try(self) -> None:
        client = self.client
        self._report(True, ("… Trying it on HEAD", BUSY))
        self.call(
            lambda: asyncio.run(trial_of(Site(client.repo, client.home, client.config), self.project)),
            lambda found: self._report(False, *results(found)),
            failed=lambda reason: self._report(False, (f"✘ {reason}", BAD)),
        )

    def _report(self, trying: bool, *parts: Part) -> None:
        self._trying = trying
        self._results.update(lines(["", *parts]))
        self.refresh_keys()

    def action_save(self) -> None:
        self.call(lambda: save_project(self.client.repo.root, self.project), lambda _: self.close(True))
