"""`node --test`, jest, vitest and mocha."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from ...domain.lazy import regex
from .results import Case, Report, Status, numbered
from .runner import DATA, PLANTED, Framework, Plant, Plot, Watch

_SUFFIXES = frozenset({".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"})
_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_MODULE = regex(r"^\s*(import\s*[\w{*\"']|export\s)", re.MULTILINE)


def _watch(watch: Watch) -> None:
    if watch.suffixes & _SUFFIXES:
        watch.prepend("NODE_OPTIONS", f'--require "{DATA}/node/probe.cjs"')
        watch.shim("node", "node.sh")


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
    others = {case.file for case in plot.cases} & tracked - {host.file}
    unneeded = dict.fromkeys(path for path in others if PurePosixPath(path).name not in plot.script)
    return Plant(
        (PLANTED,), {**unneeded, host.file: f"{text}\n{_declaration(runner, host.file, text)}\n{planted}"}
    )


def _declaration(runner: str, path: str, text: str) -> str:
    if runner == "vitest":
        return 'import { test as twokeyTest } from "vitest";'
    if runner != "node --test":
        return '// @ts-ignore\nconst twokeyTest = typeof it === "function" ? it : test;'
    if path.endswith((".mjs", ".mts")) or _MODULE.search(text):
        return 'import { test as twokeyTest } from "node:test";'
    return 'const twokeyTest = require("node:test");'


JAVASCRIPT = Framework(("node --test", "jest", "vitest", "mocha"), _read, _watch, _plant)
