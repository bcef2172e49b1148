"""The manual's pictures, taken from the real app: `python screenshots/make.py [FOLDER]`.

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
from support.delegations import act, configure, delegate
from support.model_server import ModelServer
from support.repos import make_repo, write
from support.tui import to_png
from twokey.domain.home import Home
from twokey.domain.plan import Plan
from twokey.domain.requests import Accept

SIZE, ZOOM, FRAME = (156, 38), 0.75, "#292929"


def save(ui, path):
    picture = Image.open(io.BytesIO(to_png(ui.svg(), ZOOM)))
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, FRAME), picture).convert("RGB")
    flat.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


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


def earlier_work():
    renamed = delegate({**scene.RENAME, "provider": "openai"})
    act(renamed, Accept(tree=renamed.candidate.tree, reviewed=True))
    delegate(scene.LEGACY)


def main_job(ui, model, folder):
    ui.see("your override", "tests pass")
    model.free.clear()
    ui.press("a")
    ui.until(lambda: model.holding == 2)
    ui.see("run  python", "edit docs/tax.md")
    save(ui, folder / "board.png")
    model.free.set()
    ui.see("waits for your consent")
    ui.press("enter")
    ui.see("no test ran this line", "no test fails without this line")
    ui.until(lambda: "breaking lines" not in ui.text)
    save(ui, folder / "review.png")


def main(folder):
    model = scene.Model()
    with tempfile.TemporaryDirectory(prefix="twokey-") as scratch, ModelServer(model) as server:
        configure(isolate(Path(scratch).resolve()), scene.providers(server.url))
        earlier_work()
        with board(SIZE, plan=Plan.model_validate(scene.INVOICE)) as ui:
            main_job(ui, model, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE)
