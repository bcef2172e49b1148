"""Checking an agent's evidence references against the commit that it was shown."""

import posixpath
import re
from collections.abc import Callable, Collection

from ...domain.delta import Delta
from ...domain.planning import Reference
from ...domain.text import count, some
from .findings import KINDS

_PLACE = re.compile(r"(.+?)(?::\s?L?|#L|,? lines? )(\d{1,9}(?:(?:[-–]|, ?)L?\d{1,9})*)(?::\d+)?")
_NAMED = re.compile(r"(.+?\.\w+)(?:::?|#)([A-Za-z_][\w.:]*)(?:\(\))?")
_IN_PROSE = re.compile(r"(?<![\w/.:@-])[\w./-]{1,200}(\.[A-Za-z]\w{0,9}):\d+(?:-\d+)?")
_REMARK = re.compile(r"(?::\s(?!\d)|(?<=\d):?\s(?!\d)| [-–—] | \().*", re.DOTALL)

_MOST_NAMESAKES = 10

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
        _resolved(text, _bare(text, files).removeprefix(f"{folder}/"), files, read)
        for text in dict.fromkeys((*delta.evidence_refs, *cited))
    )


def _bare(text: str, files: Collection[str]) -> str:
    """Without the backticks, or the remark, that models put around a reference."""
    return text if text in files else _REMARK.sub("", text.replace("`", "")).strip()


def _resolved(text: str, reference: str, files: Collection[str], read: Reader) -> Reference:
    """The end of a path, such as a file's name, is enough where only one file fits."""
    place = None if reference in files else _PLACE.fullmatch(reference) or _NAMED.fullmatch(reference)
    path = posixpath.normpath(place[1] if place else reference)
    if path.startswith(("/", "../")) or path == "..":
        return Reference(text=text, problem="it is outside the repository")
    if not place and any(f"/{path}/" in f"/{file}" for file in files):
        return Reference(text=text)
    named = [path] if path in files else sorted(file for file in files if file.endswith(f"/{path}"))
    if not named:
        return Reference(text=text, problem="there is no such file")
    problems = {
        file: _problem(place[2], read(file) or b"") if place else "" for file in named[:_MOST_NAMESAKES]
    }
    fitting = [file for file in named if not problems.get(file)]
    if len(fitting) > 1:
        return Reference(text=text, problem=f"it could mean {some(fitting, 3)}")
    if not fitting:
        return Reference(text=text, problem=problems[named[0]])
    return Reference(text=text, meant="" if fitting[0] == path else fitting[0])


def _problem(place: str, content: bytes) -> str:
    """`place` is line numbers, or a name such as `Signer.sign`."""
    if not place[0].isdigit():
        name = re.findall(r"\w+", place)[-1]
        return "" if name.encode() in content else f"the file has no {name}"
    length = len(content.splitlines())
    fits = all(1 <= int(number) <= length for number in re.findall(r"\d+", place))
    return "" if fits else f"the file has {count(length, 'line')}"
