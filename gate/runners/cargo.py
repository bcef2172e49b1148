"""`cargo test`, from its output."""

import re
from collections.abc import Iterator

from .results import Case, Report, Status, numbered
from .runner import PLANTED, Framework, Plant, Plot, Watch

_STATUS: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$", re.MULTILINE
)
_STARTED = re.compile(r"^running \d+ tests?$", re.MULTILINE)
# Under --nocapture, what a test prints comes between its name and its result.
_RESULT = re.compile(r"^test (.+?) \.\.\. (?:(?!^test ).*\n)*?(ok|FAILED|ignored)(?:, .*)?$", re.MULTILINE)
_DETAIL = re.compile(r"^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:)", re.MULTILINE | re.DOTALL)
_UNSTABLE = re.compile(r" \(line \d+\)| - should panic$")


def _watch(watch: Watch) -> None:
    if ".rs" in watch.suffixes:
        watch.shim("cargo", "cargo.sh")


def _read(watch: Watch, output: str) -> Iterator[Report]:
    parts = _TARGET.split(output)
    for path, crate, documented, text in zip(*(parts[start::4] for start in range(1, 5)), strict=True):
        if not _STARTED.search(text):
            continue
        target = (
            f"{documented} doc-tests"
            if documented
            else path
            if path.startswith("tests/")
            else f"{crate}/{path}"
        )
        details = dict(_DETAIL.findall(text))
        results = sorted(_RESULT.findall(text.partition("\nfailures:\n")[0]))
        cases = (
            Case(target, _UNSTABLE.sub("", name), _STATUS[word], details.get(name, ""))
            for name, word in results
        )
        yield Report("cargo test", numbered(cases))


def _plant(runner: str, plot: Plot) -> Plant | None:
    found = plot.declaring(".rs", lambda case: f"fn {case.name.rpartition('::')[2]}()")
    if found is None:
        return None
    name, path = f"{found[0].name.replace('::', '_')}_{PLANTED}", found[1]
    test = f'#[test]\nfn {name}() {{\n    assert_eq!(1 + 1, 3, "planted by twokey");\n}}\n'
    return Plant((PLANTED,), {path: f"{plot.text(path)}\n{test}"}, {"TWOKEY_PROBE_FILTER": PLANTED})


CARGO = Framework(("cargo test",), _read, _watch, _plant)
