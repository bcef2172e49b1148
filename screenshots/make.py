"""Pictures of every screen, taken from the real app: `python screenshots/make.py [FOLDER]`.

It works in a throwaway home and repository, against a scripted model on loopback.
"""

# ruff: noqa: E402
import io
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parent / "tests")]

import scene
from PIL import Image

from support.board import board
from support.delegations import act, client, configure, delegate, until_exists
from support.gaps import had_gap
from support.history import Story
from support.model_server import ModelServer
from support.planning import GOAL, PLAN, Cast, says
from support.repos import make_repo, write
from support.tui import to_png
from twokey.domain.events import Rested, RunnerStarted
from twokey.domain.home import Home
from twokey.domain.plan import Plan
from twokey.domain.requests import Accept
from twokey.domain.route import Wish
from twokey.tui.review.screen import ReviewScreen

SIZES = ((80, 24), (200, 50))
README_SIZE = (140, 37)
ZOOM, FRAME = 0.75, "#292929"


class Camera:
    def __init__(self, folder):
        self.folder = folder

    def shoot(self, ui, name, *texts):
        ui.resize(SIZES[-1])
        ui.see(*texts)
        for size in SIZES:
            self.save(ui, f"{name}-{size[0]}x{size[1]}", size)

    def save(self, ui, name, size):
        ui.resize(size)
        picture = Image.open(io.BytesIO(to_png(ui.svg(), ZOOM)))
        flat = Image.alpha_composite(Image.new("RGBA", picture.size, FRAME), picture).convert("RGB")
        flat.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(
            self.folder / f"{name}.png", optimize=True
        )


def isolate(folder):
    kept = {name: value for name, value in os.environ.items() if name.startswith(("LANG", "TWOKEY_TEST_"))}
    os.environ.clear()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    os.environ.update(kept, HOME=str(folder), TWOKEY_HOME=str(folder / "twokey"), PATH=path, OLLAMA_HOST="")
    write(
        folder,
        {".gitconfig": "[user]\nname = You\nemail = you@example.invalid\n[init]\ndefaultBranch = main\n"},
    )
    os.chdir(make_repo(folder / "shop", scene.FILES))
    home = Home.find()
    home.folder()
    return home


def first_use(camera, home, url):
    with board() as ui:
        camera.shoot(ui, "empty", "Nothing is delegated")
        ui.press("A")
        camera.shoot(ui, "first-run")
    configure(home, scene.providers(url))
    write(Path.cwd(), {".env": "MODE=test\n"})
    with board(plan=Plan.model_validate(scene.RENAME)) as ui:
        camera.shoot(ui, "project", "Save a twokey.toml?")


def earlier_work():
    renamed = delegate({**scene.RENAME, "provider": "openai"})
    act(renamed, Accept(tree=renamed.candidate.tree, reviewed=True))
    delegate(scene.LEGACY)


def main_job(camera, ui, model):
    camera.shoot(ui, "approval", "your override")
    ui.press("o")
    camera.shoot(ui, "route", "Would run")
    ui.press("escape", "escape")
    camera.shoot(ui, "new", "Worth delegating")
    model.free.clear()
    ui.press("ctrl+s")
    ui.see("your override")
    ui.press("a")
    ui.until(lambda: model.holding == 2)
    camera.shoot(ui, "board", "run  python", "edit docs/tax.md")
    ui.do(lambda: setattr(ui.app, "theme", "twokey-light"))
    camera.save(ui, "board-light", README_SIZE)
    ui.do(lambda: setattr(ui.app, "theme", "twokey-dark"))
    ui.press("l")
    camera.shoot(ui, "log", "following")
    ui.press("escape")
    model.free.set()
    ui.see("waits for your consent")
    ui.press("enter")
    camera.shoot(ui, "review", "round(sum(prices), 2)")
    camera.save(ui, "review", README_SIZE)
    ui.press("z", "s")
    camera.shoot(ui, "review-split", "round(sum(prices), 2)")
    ui.press("s", "z")
    ui.press("a")
    camera.shoot(ui, "consent", "Commit message")
    ui.press("escape", "escape")


def the_rest(camera, ui):
    ui.click("child objects")
    ui.see("! child objects")
    ui.press("enter")
    camera.shoot(ui, "objection", "Alternatives")
    ui.press("escape", "question_mark")
    camera.shoot(ui, "help", "Keys")
    ui.press("escape", "R")
    camera.shoot(ui, "router")
    ui.press("escape")
    delegate({**scene.INVOICE, "lanes": scene.INVOICE["lanes"][:1]}, wish=Wish(provider="anthropic"))
    ui.press("h")
    camera.shoot(ui, "history", "4 found")
    ui.press("down", "p")
    ui.click("rounding verified")
    camera.shoot(ui, "replay", "Events")
    ui.press("escape", "c")
    ui.see("Compare with")
    ui.press("enter")
    camera.shoot(ui, "compare", "Earlier")
    ui.press("escape", "escape")


def other_kinds(camera, ui):
    def review(plan):
        d = delegate(plan)
        ui.do(lambda: ui.app.board.select(d.id))
        ui.see(d.id, "enter opens" if d.candidate else "report")
        ui.press("enter")
        ui.on(ReviewScreen)

    review(scene.CONTEST)
    ui.press("b")
    camera.shoot(ui, "best-of")
    ui.press("escape", "escape")
    review(scene.QUESTION)
    camera.shoot(ui, "report", "Two places")
    ui.press("escape")


def written_history(camera, ui):
    """These two screens need more history than is worth running, so their events are written directly."""
    store, git_dir = client().store, str(Path.cwd() / ".git")
    lanes = [{"name": f"locale-{code}", "scope": f"locale/{code}/"} for code in scene.LOCALES.split()]
    story = Story(store, git_dir=git_dir, goal="Translate the invoice.", lanes=lanes)
    for number, lane in enumerate(lanes):
        story.attempt(
            "openai/gpt-4.1", "timed_out" if number == 4 else "verified", lane=lane["name"], usd=0.03
        )
    story.add(RunnerStarted(pid=os.getpid()), Rested())
    ui.click("Translate the")
    camera.shoot(ui, "many-lanes", "locale-de")
    had_gap(store, git_dir, "out_of_scope", message="setup.py is outside the scope.")
    ui.press("u")
    camera.shoot(ui, "rules", "proposed")


def planning(camera, ui, home):
    cast = Cast(home, home.data / "briefs")
    looks = "echo Reading billing/total.py; echo Reading tests/test_total.py; echo Each price is rounded."
    draft = f"{looks}; {until_exists(cast.folder / 'go')}; {says(PLAN)}"
    cast.play(providers=("planner", "critic"), draft=draft)
    ui.press("escape", "n")
    ui.see("New delegation")
    ui.type(GOAL)
    ui.press("f3")
    camera.shoot(ui, "drafting", "Each price is rounded.")
    (cast.folder / "go").touch()
    ui.see("Sum the unrounded prices")
    ui.press("f4")
    ui.click("Light")
    ui.see("The plan is code-ready")
    ui.click("D critique")
    camera.shoot(ui, "hardening", "No rounding mode is named.")


def main(folder):
    camera, model = Camera(folder), scene.Model()
    with tempfile.TemporaryDirectory(prefix="twokey-") as scratch, ModelServer(model) as server:
        home = isolate(Path(scratch).resolve())
        first_use(camera, home, server.url)
        earlier_work()
        with board(plan=Plan.model_validate(scene.INVOICE)) as ui:
            main_job(camera, ui, model)
            the_rest(camera, ui)
            other_kinds(camera, ui)
            written_history(camera, ui)
            planning(camera, ui, home)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE)
