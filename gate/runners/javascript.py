"""`node --test`, jest, vitest and mocha."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from .results import Case, Report, Status, numbered
from .runner import DATA, PLANTED, Framework, Plant, Plot, Selection, Watch

_SUFFIXES = frozenset({".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"})
_LONGEST_PATTERN = 50_000
_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_MODULE = re.compile(r"^\s*(import\s*[\w{*\"']|export\s)", re.MULTILINE)


def _watch(watch: Watch) -> None:
    if watch.suffixes & _SUFFIXES:
        watch.prepend("NODE_OPTIONS", f'--require "{DATA}/node/probe.cjs"')
        watch.shim("node", "node.sh")
        if watch.selection:
            _narrow(watch, watch.selection)


def _narrow(watch: Watch, selection: Selection) -> None:
    """The other test files are removed, which works whatever the runner's own way to pick files."""
    others = (PurePosixPath(path) for path in selection.others)
    unneeded = (path for path in others if path.suffix in _SUFFIXES and path.name not in watch.script)
    watch.swaps |= dict.fromkeys(map(str, unneeded))
    skipped = [_as_pattern(case.name) for case in selection.skipped if case.file in selection.files]
    pattern = "|".join(map(_as_pattern, selection.titles))
    if skipped:
        pattern = rf"^(?!\s*(?:{'|'.join(skipped)})$)"
    if 0 < len(pattern) < _LONGEST_PATTERN:
        (watch.logs / "titles").write_text(pattern, encoding="utf-8")


def _as_pattern(name: str) -> str:
    """For JavaScript's RegExp. Runners join the titles of suites and tests in more than one way."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name).replace("::", "(?: | > )")


def _read(watch: Watch, output: str) -> Iterator[Report]:
    for log, runner in (("node", "node --test"), ("mocha", "mocha")):
        yield from (Report(runner, numbered(cases)) for cases in watch.logged(log))
    for runner in ("jest", "vitest"):
        for path in sorted(watch.logs.glob(f"{runner}.*.json")):
            with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                files = json.loads(path.read_bytes())["testResults"]
                yield Report(runner, numbered(case for file in files for case in _cases(watch, file)))


def _cases(watch: Watch, file: dict[str, Any]) -> Iterator[Case]:
    path, tests = watch.relative(file["name"]), file["assertionResults"]
    for test in tests:
        name = "::".join(filter(None, (*test["ancestorTitles"], test["title"])))
        status = "skipped" if test.get("failing") else _STATUS.get(test["status"], "skipped")
        yield Case(path, name, status, "\n".join(test.get("failureMessages") or ()))
    if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield Case(path, "", "failed", str(file.get("message", "")))


def _plant(runner: str, plot: Plot) -> Plant | None:
    tracked = set(plot.files)
    host = next(
        (c for c in plot.cases if c.file in tracked and PurePosixPath(c.file).suffix in _SUFFIXES), None
    )
    if host is None:
        return None
    text = plot.text(host.file)
    # The host's own title, so that a filter on names lets the planted test through as well.
    title = json.dumps(f"{host.name.replace('::', ' ')} {PLANTED}")
    planted = (DATA / "node/planted.txt").read_text().replace("TITLE", title)
    selection = Selection(
        files=frozenset({host.file}),
        others=frozenset({case.file for case in plot.cases} & tracked - {host.file}),
        titles=(host.name, PLANTED) if plot.enough else (),
        swaps={host.file: f"{text}\n{_declaration(runner, host.file, text)}\n{planted}"},
    )
    return Plant((PLANTED,), selection=selection)


def _declaration(runner: str, path: str, text: str) -> str:
    if runner == "vitest":
        return 'import { test as twokeyTest } from "vitest";'
    if runner != "node --test":
        return '// @ts-ignore\nconst twokeyTest = typeof it === "function" ? it : test;'
    if path.endswith((".mjs", ".mts")) or _MODULE.search(text):
        return 'import { test as twokeyTest } from "node:test";'
    return 'const twokeyTest = require("node:test");'


JAVASCRIPT = Framework(("node --test", "jest", "vitest", "mocha"), _read, _watch, _plant, narrows=True)
