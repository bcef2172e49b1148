"""Changing files of a checkout for one run, and putting them back."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def is_inside(folder: Path, name: str) -> bool:
    """A link could lead out of the checkout."""
    return (folder / name).resolve() == folder / name and not Path(name).is_absolute()


@contextmanager
def restored(folder: Path, names: Iterable[str]) -> Iterator[None]:
    paths = [name for name in names if is_inside(folder, name)]
    before = {name: (folder / name).read_bytes() if (folder / name).is_file() else None for name in paths}
    try:
        yield
    finally:
        _write(folder, before)


@contextmanager
def written(folder: Path, files: Mapping[str, str | None]) -> Iterator[None]:
    """None removes a file."""
    with restored(folder, files):
        _write(folder, {name: None if text is None else text.encode() for name, text in files.items()})
        yield


def _write(folder: Path, files: Mapping[str, bytes | None]) -> None:
    for name, content in files.items():
        path = folder / name
        if not is_inside(folder, name):
            continue
        if content is None:
            path.unlink(missing_ok=True)
        elif path.parent.is_dir():
            path.write_bytes(content)
