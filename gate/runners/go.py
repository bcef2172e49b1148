"""`go test`, from its verbose or JSON output."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from .results import Case, Report, Status
from .runner import PLANTED, Framework, Plant, Plot, Selection, Watch

_STATUS: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_START = re.compile(r"=== (?:RUN|CONT|NAME)\s+(\S+)")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_DECLARED = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_MOST_NAMED = 1000
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ](?:[\d.]+s|\(cached\)|\[[a-z ]+\])")


def _watch(watch: Watch) -> None:
    if ".go" in watch.suffixes:
        watch.shim("go", "go.sh")
        if watch.selection and watch.selection.files:
            _narrow(watch, watch.selection)


def _narrow(watch: Watch, selection: Selection) -> None:
    """Go picks tests by name alone, so a namesake in another package runs too."""
    names = set(selection.functions)
    for file in (watch.folder / path for path in selection.files if path.endswith("_test.go")):
        if file.is_file():
            names.update(_DECLARED.findall(file.read_text(errors="replace")))
    names -= {case.name for case in selection.skipped}
    wanted = sorted(filter(str.isidentifier, names))
    if len(wanted) <= _MOST_NAMED:
        watch.prepend("GOFLAGS", f"-run=^({'|'.join(wanted)})$")


def _lines(output: str) -> list[str]:
    """As `-v` prints them. With `-json`, packages are interleaved, so each is put together again."""
    packages: dict[str, list[str]] = {}
    for line in output.splitlines():
        package, text = "", f"{line}\n"
        if line.startswith('{"Time"'):
            with suppress(ValueError, RecursionError):
                event = json.loads(line)
                package, text = str(event.get("Package")), str(event.get("Output", ""))
        packages.setdefault(package, []).append(text)
    return "".join(text for texts in packages.values() for text in texts).splitlines()


def _read(watch: Watch, output: str) -> Iterator[Report]:
    statuses: dict[str, Status] = {}
    said: dict[str, list[str]] = {}
    current = ""
    for line in _lines(output):
        if started := _START.match(line):
            current = started[1]
        elif result := _RESULT.search(line):
            if statuses.get(result[2]) != "failed":
                statuses[result[2]] = _STATUS[result[1]]
        elif package := _PACKAGE.match(line):
            if package[1] == "FAIL" and "failed" not in statuses.values():
                statuses[""], said[""] = "failed", said.get(current, [])
            cases = (
                Case(package[2], name.replace("/", "::"), status, "\n".join(said.get(name, [])[:60]))
                for name, status in statuses.items()
            )
            yield Report("go test", tuple(cases))
            statuses, said, current = {}, {}, ""
        else:
            said.setdefault(current, []).append(line)


def _function(case: Case) -> str:
    return case.name.partition("::")[0]


def _plant(runner: str, plot: Plot) -> Plant | None:
    found = plot.declaring("_test.go", lambda case: f"func {_function(case)}(t ")
    clause = found and re.search(r"^package \w+", plot.text(found[1]), re.MULTILINE)
    if not (found and clause):
        return None
    host, path = _function(found[0]), PurePosixPath(found[1]).with_name(f"zz_{PLANTED}_test.go")
    test = f'func {host}_{PLANTED}(t *testing.T) {{\n\tt.Error("planted by twokey")\n}}\n'
    return Plant(
        (PLANTED,),
        {str(path): f'{clause[0]}\n\nimport "testing"\n\n{test}'},
        {"GOFLAGS": f"-run=^{host}(_{PLANTED})?$"},
    )


GO = Framework(("go test",), _read, _watch, _plant, narrows=True)
