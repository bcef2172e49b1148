"""`demo`: the real thing, on a throwaway sample project with a throwaway history."""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from ..coordinator.api import Client, Git, Query
from ..coordinator.api.plans import plan_from
from ..coordinator.api.setup import Found, discover, remove, save_providers
from ..domain.documents import parse_document, read_text
from ..domain.errors import TwokeyError
from ..domain.home import Home
from ..domain.plan import Plan
from ..domain.requests import Cancel
from ..domain.settings import Provider
from .common import note
from .screens import need_terminal, open_app

_DATA = Path(__file__).with_name("data")
_IDENTITY = {"user.name": "twokey demo", "user.email": "demo@localhost", "commit.gpgSign": "false"}


@click.command()
@click.option("--scripted", is_flag=True, help="An instant offline tour: its agents are scripts, not models.")
@click.option("--keep", is_flag=True, help="Keep the sample project and its history afterwards.")
def demo(scripted: bool, keep: bool) -> None:
    """Open twokey on a throwaway sample project, with a plan ready to approve.

    It runs on the agent that you pick, or else on the embedded model.
    """
    need_terminal("`twokey run` in a repository of your own")
    folder = Path(tempfile.mkdtemp(prefix="twokey-demo-")).resolve()
    try:
        client, plan = stage(folder, scripted)
        try:
            open_app(client, plan=plan, banner="SCRIPTED DEMO" if scripted else "DEMO")
        finally:
            _stop_all(client)
    finally:
        if keep:
            note(f"The project is in {folder / 'shop'}. Set TWOKEY_HOME={folder / 'twokey'} for its history.")
        else:
            remove(folder)


def stage(folder: Path, scripted: bool) -> tuple[Client, Plan]:
    home, root = Home.at(folder / "twokey"), folder / "shop"
    home.folder()
    _make_project(root)
    text = read_text(_DATA / "sample" / "plan.toml")
    if scripted:
        os.environ.pop("TWOKEY_PROVIDER", None)
        text += read_text(_DATA / "tour" / "lane.toml")
        command = (sys.executable, "-I", str(_DATA / "tour" / "child.py"))
        script = Provider(kind="command", command=command, models=("script",))
        save_providers(home, [Found("scripted", script, "Scripts", True, False, "")])
    else:
        _borrow_providers(home)
    return Client(home, root, "tui"), plan_from(parse_document(text, "The sample plan"), "The sample plan")


def _make_project(root: Path) -> None:
    shutil.copytree(_DATA / "sample", root, ignore=shutil.ignore_patterns("plan.toml", "__pycache__"))
    (root / ".gitignore").write_text("__pycache__/\n")
    git = Git(root)
    git.run("init", "--quiet", "--initial-branch=main", "--template=")
    for key, value in {**_IDENTITY, "core.hooksPath": ".git/hooks"}.items():
        git.run("config", key, value)
    git.run("add", "--all")
    git.run("commit", "--quiet", "-m", "Open the shop")


def _borrow_providers(home: Home) -> None:
    """The user's own config, if they have one. With nothing to pick from, the embedded model."""
    own = Home.find()
    if Client(own, home.data).config.providers:
        shutil.copyfile(own.config_file, home.config_file)
        return
    ready = [found for found in discover() if found.ready]
    if all(found.provider.kind == "local" for found in ready):
        save_providers(home, ready)


def _stop_all(client: Client) -> None:
    with suppress(TwokeyError):
        for summary in client.search(Query(state=("queued", "running"))):
            client.perform(summary.id, Cancel())
            client.wait([summary.id], 10)
