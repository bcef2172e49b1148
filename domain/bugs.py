"""Putting an exception into words. One that nobody expected also leaves its traceback in a log."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

from .. import __version__
from .errors import TwokeyError
from .home import Home
from .project import load_project
from .settings import Config, load_config
from .text import mask, storable


def cause(error: BaseException, home: Home | None = None, root: Path | None = None) -> str:
    """`root` is the repository whose secrets the error might hold; by default, that of the current folder."""
    if isinstance(error, BaseExceptionGroup):
        return cause(error.exceptions[0], home, root)
    if isinstance(error, TwokeyError | OSError):
        return str(error)
    home = home or Home.find()
    secrets = _secrets(home, root)
    message = mask(f"{type(error).__name__}: {error}", secrets).removesuffix(".")
    text = f"twokey {__version__}\n{''.join(traceback.format_exception(error))}"
    try:
        log = home.folder("errors") / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
        with log.open("a", encoding="utf-8") as file:
            file.write(storable(mask(text, secrets)))
    except OSError:
        return f"{message}. This is a bug in twokey."
    return f"{message}. This is a bug in twokey; the traceback to report is in {log}"


def _secrets(home: Home, root: Path | None) -> dict[str, str]:
    config = Config()
    with suppress(TwokeyError, OSError):
        config = load_config(home.config_file)
    with suppress(TwokeyError, OSError):
        here = root or Path.cwd()
        root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
        return config.secrets_in(root, load_project(root).preparation)
    return config.secrets()
