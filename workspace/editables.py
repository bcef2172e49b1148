"""The user's own source, as an editable install in one of their virtual environments names it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def source_folders(venvs: Iterable[Path], root: Path) -> Iterator[Path]:
    """The folders from which those import the project's packages, relative to its `root`."""
    inside = re.escape(str(root)) + r"((?:/[^'\"\n]*)?)"
    for site in (site for venv in venvs for site in venv.glob("lib/*/site-packages")):
        for file in sorted((*site.glob("*.pth"), *site.glob("__editable__*.py"))):
            with suppress(OSError):
                text = file.read_text(errors="replace")
                # A path file names the folder that holds a package, and setuptools' finder the package.
                yield from (Path(f".{path}") for path in re.findall(rf"(?m)^{inside}$", text))
                for mapping in re.findall(r"(?m)^MAPPING\b.*", text):
                    yield from (Path(f".{path}").parent for path in re.findall(rf"'{inside}'", mapping))
