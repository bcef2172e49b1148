"""Checking an agent's evidence references against the commit that it was shown."""

import posixpath
import re
from collections.abc import Callable, Collection

from ...domain.delta import Delta
from ...domain.planning import Reference
from ...domain.text import count
from .findings import KINDS

_PLACE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-–]L?(\d{1,9})|:\d+)?")
_IN_PROSE = re.compile(r"(?<![\w/.:@-])[\w./-]{1,200}(\.[A-Za-z]\w{0,9}):\d+(?:-\d+)?")
_REMARK = re.compile(r"(?:(?<=\d):\s| [-–—] | \().*", re.DOTALL)

Reader = Callable[[str], bytes | None]


def check_references(
    delta: Delta, files: Collection[str], read: Reader, folder: str
) -> tuple[Reference, ...]:
    """Those that it lists, and each `path:line` in its findings. `folder` is where the agent ran."""
    suffixes = {posixpath.splitext(file)[1] for file in files}
    prose = "\n".join(text for field in KINDS for text in getattr(delta, field))
    # `example.com:443` is no citation, unless the repository has such files.
    cited = (found[0] for found in _IN_PROSE.finditer(prose) if "/" in found[0] or found[1] in suffixes)
    return tuple(
        Reference(text=text, problem=_problem(_bare(text, files).removeprefix(f"{folder}/"), files, read))
        for text in dict.fromkeys((*delta.evidence_refs, *cited))
    )


def _bare(text: str, files: Collection[str]) -> str:
    """Without the backticks, or the remark, that models put around a reference."""
    return text if text in files else _REMARK.sub("", text.replace("`", "")).strip()


def _problem(reference: str, files: Collection[str], read: Reader) -> str:
    place = None if reference in files else _PLACE.fullmatch(reference)
    path = posixpath.normpath(place[1] if place else reference)
    if path.startswith(("/", "../")) or path == "..":
        return "it is outside the repository"
    if path not in files:
        is_folder = not place and any(file.startswith(f"{path}/") for file in files)
        return "" if is_folder else "there is no such file"
    if not place:
        return ""
    length = len((read(path) or b"").splitlines())
    first, last = int(place[2]), int(place[3] or place[2])
    return "" if 1 <= first <= last <= length else f"the file has {count(length, 'line')}"
