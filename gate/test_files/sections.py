"""Files that are partly yardstick and partly work: pyproject.toml, package.json, Rust with inline tests."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, MutableMapping
from typing import Any

from ..syntax.change import LARGEST_FILE
from ..syntax.constructs import inline_tests
from ..syntax.tree import Source
from .reach import Reach

_PYTHON_TOOLS = frozenset({"pytest", "coverage", "tox"})
_PACKAGE_KEYS = ("jest", "mocha", "ava", "vitest", "c8", "nyc", "eslintConfig")
_CARGO_KEYS = (
    ("test",),
    ("lib", "test"),
    ("lib", "harness"),
    ("lib", "doctest"),
    ("package", "autotests"),
    ("profile", "test"),
)


def is_mixed(path: str) -> bool:
    return path.endswith(".rs") or path.rpartition("/")[2] in (
        "pyproject.toml",
        "package.json",
        "Cargo.toml",
        "setup.cfg",
    )


def with_yardstick(path: str, work: str, yardstick: str, reach: Reach) -> str | None:
    """`work`, with the parts that judge as they are in `yardstick`. None if those are the same."""
    name = path.rpartition("/")[2]
    try:
        if name == "package.json":
            keys = [
                *((key,) for key in _PACKAGE_KEYS),
                *(("scripts", each) for each in reach.package_scripts),
            ]
            table = json.loads(work or "{}")
            return json.dumps(table, indent=2) if _graft(table, json.loads(yardstick or "{}"), keys) else None
        if name == "setup.cfg":
            return yardstick if _ini_tools(work, reach) != _ini_tools(yardstick, reach) else None
        return _rust(path, work, yardstick) if name.endswith(".rs") else _toml(name, work, yardstick, reach)
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return yardstick


def _tools(reach: Reach) -> set[str]:
    return {*_PYTHON_TOOLS, *re.findall(r"[a-z][\w-]+", reach.script)} - {
        "poetry",
        "uv",
        "pdm",
        "hatch",
        "setuptools",
    }


def _toml(name: str, work: str, yardstick: str, reach: Reach) -> str | None:
    keys: Iterable[tuple[str, ...]] = _CARGO_KEYS
    if name == "pyproject.toml":
        runners = [
            ("tool", "hatch", "envs"),
            ("tool", "pdm", "scripts"),
            ("project", "entry-points", "pytest11"),
        ]
        keys = [*(("tool", tool) for tool in sorted(_tools(reach))), *runners]
    table = tomllib.loads(work)
    if not _graft(table, tomllib.loads(yardstick), keys):
        return None
    import tomlkit

    return tomlkit.dumps(table)


def _ini_tools(text: str, reach: Reach) -> dict[str, dict[str, str]]:
    parser, tools = configparser.RawConfigParser(strict=False), _tools(reach)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if tools & set(re.split(r"[:.-]", name))}


def _graft(
    work: MutableMapping[str, Any], yardstick: MutableMapping[str, Any], keys: Iterable[tuple[str, ...]]
) -> bool:
    """Copy these nested keys across, and say whether any differed."""
    differed = False
    for *parents, last in keys:
        ours, theirs = work, yardstick
        for parent in parents:
            ours, theirs = ours.get(parent, {}), theirs.get(parent, {})
        if ours.get(last) == theirs.get(last):
            continue
        differed, ours = True, work
        for parent in parents:
            ours = ours.setdefault(parent, {})
        if last in theirs:
            ours[last] = theirs[last]
        else:
            del ours[last]
    return differed


def _rust(path: str, work: str, yardstick: str) -> str | None:
    if not (work and yardstick and "test" in work + yardstick) or len(yardstick) > LARGEST_FILE:
        return None
    ours, theirs = Source(path, work), Source(path, yardstick)
    content, spans = ours.content, [(first.start, last.end) for first, last in inline_tests(ours)]
    wanted = [theirs.content[first.start : last.end] for first, last in inline_tests(theirs)]
    if [content[start:end] for start, end in spans] == wanted:
        return None
    # In place where they pair up, since a test module may be nested in another.
    fillings, rest = (wanted, []) if len(spans) == len(wanted) else ([b""] * len(spans), wanted)
    for (start, end), filling in reversed(list(zip(spans, fillings, strict=True))):
        content = content[:start] + filling + content[end:]
    return b"\n".join([content, *rest]).decode()
