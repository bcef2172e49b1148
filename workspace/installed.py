"""A checkout's copy of what setup produced. It is put by between occupants, and then repaired from
the cache file by file, so that a large `node_modules` costs a walk and not a copy."""

import json
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .filling import remove


class Stock(NamedTuple):
    """One entry of the setup cache."""

    name: str
    files: Path
    outputs: Sequence[str]
    origin: str
    """The checkout in which setup ran."""
    mentions: frozenset[str]
    """The text files that hold the path of `origin`, such as scripts and editable installs."""


def walk(root: Path, path: str) -> Iterator[tuple[str, os.stat_result]]:
    """`path` and all below it, parents first. Links are not followed."""
    pending = [path]
    while pending:
        path = pending.pop()
        with suppress(FileNotFoundError, NotADirectoryError):
            yield path, (status := os.lstat(f"{root}/{path}"))
            if stat.S_ISDIR(status.st_mode):
                pending += [f"{path}/{name}" for name in os.listdir(f"{root}/{path}")]


def _stamp(status: os.stat_result) -> str:
    # No program can set a file's ctime, so any write shows in it.
    if stat.S_ISDIR(status.st_mode):
        return f"folder {status.st_mode}"
    return f"{status.st_ino} {status.st_ctime_ns} {status.st_size}"


class Installed:
    def __init__(self, slot: Path, folder: Path) -> None:
        self._folder, self._parked = folder, slot / "parked"
        self._outputs, self._stamps = slot / "outputs.json", slot / "stamps.json"

    def park(self) -> None:
        """Move the folders out of the checkout, before it is cleaned."""
        with suppress(OSError, ValueError):
            for number, path in enumerate(json.loads(self._outputs.read_text())):
                source = self._folder / path
                if source.is_dir() and source.resolve() == self._folder.resolve() / path:
                    self._parked.mkdir(exist_ok=True)
                    remove(self._parked / str(number))
                    source.rename(self._parked / str(number))
        self._outputs.unlink(missing_ok=True)

    def fits(self, stock: Stock) -> bool:
        """Not where the tree has a file of its own, or a link on the way."""
        root = self._folder.resolve()
        return all(not os.path.lexists(at := root / path) and at.resolve() == at for path in stock.outputs)

    def restore(self, stock: Stock) -> None:
        """Make the outputs exactly as they were when setup had run."""
        stamps = self._take_stamps(stock)
        for number, path in enumerate(stock.outputs):
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            if stamps and (self._parked / str(number)).exists():
                (self._parked / str(number)).rename(self._folder / path)
        remove(self._parked)
        intact = self._drop_changed(stock, stamps)
        for path in stamps or (path for output in stock.outputs for path, _ in walk(stock.files, output)):
            if path not in intact:
                self._copy(stock, path)
                intact[path] = _stamp(os.lstat(f"{self._folder}/{path}"))
        self._keep(stock, {path: intact[path] for path in stamps} if stamps else intact)

    def adopt(self, stock: Stock) -> None:
        """Note that the checkout holds what was just cached from it."""
        remove(self._parked)
        self._keep(stock, {path: _stamp(s) for each in stock.outputs for path, s in walk(self._folder, each)})

    def _take_stamps(self, stock: Stock) -> dict[str, str]:
        try:
            name, stamps = json.loads(self._stamps.read_text())
        except (OSError, ValueError):
            return {}
        self._stamps.unlink()
        return dict(stamps) if name == stock.name else {}

    def _keep(self, stock: Stock, stamps: dict[str, str]) -> None:
        self._stamps.write_text(json.dumps([stock.name, stamps]))
        self._outputs.write_text(json.dumps(list(stock.outputs)))

    def _drop_changed(self, stock: Stock, stamps: dict[str, str]) -> dict[str, str]:
        intact = {}
        for output in stock.outputs:
            for path, status in walk(self._folder, output):
                if stamps.get(path) == _stamp(status):
                    intact[path] = stamps[path]
                else:
                    remove(self._folder / path)
        return intact

    def _copy(self, stock: Stock, path: str) -> None:
        source, target = f"{stock.files}/{path}", f"{self._folder}/{path}"
        if os.path.islink(source):
            os.symlink(os.readlink(source).replace(stock.origin, str(self._folder)), target)
        elif os.path.isdir(source):
            os.mkdir(target)
        elif path in stock.mentions:
            # It gets a new time too, or bytecode made from the old text would still be used.
            text = Path(source).read_bytes()
            Path(target).write_bytes(text.replace(os.fsencode(stock.origin), os.fsencode(self._folder)))
            shutil.copymode(source, target)
            os.utime(target, (0, os.stat(source).st_mtime + 2))
        else:
            shutil.copy2(source, target)
