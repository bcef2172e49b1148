"""The whole-file format: a path on its own line, then the file in a fenced block."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_FENCE = re.compile(r"(`{3,})([^`]*)")
_LABEL = re.compile(r"^(?:#+ |[-*] |\d+\. )?\**(?:(?:file(?:name)?|path):)?", re.IGNORECASE)
_PATH = re.compile(r"[^\s:]*[./][^\s:]*[^\s:.,!?]|[A-Z][a-z]+file")
_COMMENT = re.compile(r"(?:#|//|--)\s*(?:file:\s*)?(\S+)", re.IGNORECASE)


class Block(NamedTuple):
    path: str | None
    text: str


def show(path: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.replace("\r\n", "\n").removeprefix("\ufeff").removesuffix("\n")
    language = "python" if path.endswith(".py") else ""
    return f"{path}\n{fence}{language}\n{body}\n{fence}"


def blocks(reply: str, known: Collection[str]) -> Iterator[Block]:
    """The blocks that were closed. `known` paths are recognised in more places than new ones."""
    lines, heading = iter(reply.replace("\r\n", "\n").split("\n")), ""
    for line in lines:
        if opening := _FENCE.fullmatch(line.rstrip()):
            if (body := _body(lines, len(opening[1]))) is not None:
                yield _named(body, heading, opening[2], known)
            heading = ""
        elif line.strip():
            heading = line.strip()


def prose(reply: str) -> str:
    """The reply without its fenced blocks."""
    lines, kept = iter(reply.replace("\r\n", "\n").split("\n")), []
    for line in lines:
        if opening := _FENCE.fullmatch(line.rstrip()):
            _body(lines, len(opening[1]))
        else:
            kept.append(line)
    return "\n".join(kept)


def has_bare_fence(text: str) -> bool:
    """Whether a block opens with no language. Inside a fence of the same width, that reads as the end."""
    fences = [fence for line in text.splitlines() if (fence := _FENCE.fullmatch(line.rstrip()))]
    return any(not fence[2].strip() for fence in fences[::2])


def _body(lines: Iterator[str], width: int) -> list[str] | None:
    body: list[str] = []
    depth = 1
    for line in lines:
        fence = _FENCE.fullmatch(line.rstrip())
        # Models nest fences of one width in Markdown files; an inner one opens with its language.
        if fence and len(fence[1]) >= width:
            depth += 1 if fence[2].strip() else -1
        if depth == 0:
            return body
        body.append(line)
    return None


def _named(body: list[str], heading: str, info: str, known: Collection[str]) -> Block:
    path = _path(heading, known) or next((word for word in re.split(r"[\s:]", info) if word in known), None)
    if body:
        comment = _COMMENT.fullmatch(body[0].strip())
        first = comment[1] if comment else body[0].strip()
        if first in known and not (comment and path) and path in (None, first):
            path, body = first, body[1:]
    return Block(path, "".join(f"{line}\n" for line in body))


def _path(heading: str, known: Collection[str]) -> str | None:
    bare = _LABEL.sub("", heading).strip("*`'\": ").removeprefix("./")
    if bare in known or _PATH.fullmatch(bare):
        return bare
    quoted = {name for name in re.findall("`([^`]+)`", heading) if name in known}
    return quoted.pop() if len(quoted) == 1 else None
