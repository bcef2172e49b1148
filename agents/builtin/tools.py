"""The tools that a model may call, apart from `finish`. `prompts/tools.toml` describes them."""

import codecs
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from typing import Any

from ...domain.activity import Line
from ...domain.base import nearest
from ...domain.scope import in_scope
from ...domain.text import clip, count, one_line
from ...workspace.git import GitError
from ...workspace.process import run_shell
from ...workspace.threads import in_thread
from ..protocol import Emit, Job
from .client import Pen, ToolCall
from .folder import Folder, ToolError
from .wording import note, table

_LISTED_FILES = 300
_WIDEST_LINE = 1000
_COMMAND_S = 300
_SHOWN_OUTPUT = 200_000
_TYPES: dict[str, type] = {"string": str, "integer": int, "boolean": bool}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class Tools:
    def __init__(self, job: Job, emit: Emit, longest_result: int) -> None:
        self.folder, self._job, self._emit, self._longest = Folder.at(job.folder), job, emit, longest_result
        self._guides_seen: set[PurePosixPath] = set()
        self._offered: dict[str, Callable[..., Awaitable[str]]] = {
            "list": self._list,
            "search": self._search,
            "read": self._read,
        }
        if not job.brief.read_only:
            self._offered |= {"edit": self._edit, "write": self._write}
        # Only a sandbox keeps a command from writing.
        if not job.brief.read_only or job.shell.level != "guard":
            self._offered["shell"] = self._shell
        self.names = [*self._offered, "finish"] if job.brief.wants_claim else list(self._offered)

    def definitions(self) -> list[dict[str, Any]]:
        return [
            {"type": "function", "function": {"name": name, **table("tools")[name]}} for name in self.names
        ]

    async def run(self, call: ToolCall) -> str:
        """Raises ToolError."""
        if call.name not in self._offered:
            raise ToolError(f"There is no tool {call.name!r} here. {nearest(call.name, self.names)}")
        try:
            return await self._offered[call.name](**_checked(call))
        except (OSError, GitError, UnicodeError) as error:
            raise ToolError(f"{call.name} failed: {getattr(error, 'strerror', None) or error}") from error

    def guide(self, folder: PurePosixPath) -> str:
        """The instructions for agents that this folder holds."""
        for name in ("AGENTS.md", "CLAUDE.md"):
            if text := self.folder.text_or_none(str(folder / name)):
                return note("guide", path=folder / name, text=clip(text.strip(), self._longest))
        return ""

    def _new_guides(self, name: str) -> str:
        below_root = reversed(PurePosixPath(name).parents[:-1])
        folders = [folder for folder in below_root if folder not in self._guides_seen]
        self._guides_seen.update(folders)
        return "".join(map(self.guide, folders))

    async def _list(self, path: str = ".") -> str:
        name = self.folder.name(path)
        self._emit(Line("search", f"list {name}"))
        files = await in_thread(self.folder.files, name)
        if len(files) > _LISTED_FILES:
            files = _by_folder(files, "" if name == "." else f"{name}/")
        return self._first(files, "List a folder below.") or "No files, apart from any that git ignores."

    async def _search(self, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
        self._emit(Line("search", pattern if path in ("", ".") else f"{pattern} in {path}"))
        matches = await in_thread(self.folder.search, pattern, path, ignore_case=ignore_case)
        return self._first(matches, "Narrow the pattern or the path.") or "No matches."

    async def _read(self, path: str, start: int = 1, end: int = 0) -> str:
        name = self.folder.name(path)
        text = self.folder.read(name)
        self._emit(Line("read", name))
        lines, start = text.replace("\r\n", "\n").removesuffix("\n").split("\n"), max(start, 1)
        if not text or start > len(lines):
            return f"{name} has {count(len(lines) if text else 0, 'line')}."
        chosen = lines[start - 1 : end if end >= start else None]
        numbered = [f"{number}\t{line}" for number, line in enumerate(chosen, start)]
        return self._first(numbered, "Read on with `start`.") + self._new_guides(name)

    async def _edit(self, path: str, old: str, new: str, all: bool = False) -> str:
        return self._changed(self.folder.edit(path, old, new, everywhere=all))

    async def _write(self, path: str, content: str) -> str:
        return self._changed(self.folder.write(path, content))

    def _changed(self, line: Line) -> str:
        self._emit(line)
        warning = "" if in_scope(line.text, self._job.brief.scope) else note("out_of_scope")
        return f"Wrote {line.text} (+{line.added} -{line.removed}).{warning}{self._new_guides(line.text)}"

    async def _shell(self, command: str, timeout_s: int = _COMMAND_S) -> str:
        self._emit(Line("run", command))
        pen, decoder, shown = Pen(self._emit), codecs.getincrementaldecoder("utf-8")("replace"), 0

        def show(chunk: bytes) -> None:
            nonlocal shown
            if shown < _SHOWN_OUTPUT:
                pen.write("output", _COLOUR.sub("", decoder.decode(chunk)))
            shown += len(chunk)

        timeout_s = min(timeout_s, 86_400) if timeout_s > 0 else _COMMAND_S
        try:
            finished = await run_shell(command, self._job.shell, timeout_s, show)
        finally:
            pen.flush()
        ending = f"Stopped after {timeout_s} s." if finished.timed_out else f"Exit code {finished.code}."
        return f"{ending}\n{_COLOUR.sub('', clip(finished.output, self._longest))}"

    def _first(self, lines: list[str], advice: str) -> str:
        kept, size = [], 0
        for line in lines:
            kept.append(line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}… (line cut)")
            size += len(kept[-1]) + 1
            if size > self._longest and len(kept) < len(lines):
                kept.append(f"… {count(len(lines) - len(kept), 'more line')}. {advice}")
                break
        return "\n".join(kept)


def _by_folder(files: list[str], prefix: str) -> list[str]:
    entries = Counter("".join(name.removeprefix(prefix).partition("/")[:2]) for name in files)
    return [
        f"{prefix}{entry} ({count(number, 'file')})" if entry.endswith("/") else prefix + entry
        for entry, number in entries.items()
    ]


def _checked(call: ToolCall) -> dict[str, Any]:
    if call.arguments is None:
        raise ToolError(note("broken_arguments"))
    schema = table("tools")[call.name]["parameters"]
    given = {name: value for name, value in call.arguments.items() if value is not None}
    for name, value in given.items():
        if name not in schema["properties"]:
            fix = nearest(name, list(schema["properties"]))
            raise ToolError(f"{call.name} has no argument {one_line(name, 60)!r}. {fix}")
        kind = schema["properties"][name]["type"]
        if kind == "integer" and re.fullmatch(r"\d{1,9}(\.0)?", str(value)):
            given[name] = int(float(value))
        elif kind == "boolean" and str(value).lower() in ("true", "false"):
            given[name] = str(value).lower() == "true"
        elif not isinstance(value, _TYPES[kind]):
            raise ToolError(f"`{name}` must be of type {kind}.")
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        raise ToolError(f"{call.name} needs {', '.join(missing)}.")
    return given
