"""What a check runs, followed through scripts, make targets and package.json as they are on the base."""

import fnmatch
import json
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from typing import NamedTuple

from ...workspace.tree_files import TreeFiles
from ..syntax.shell import commands
from ..syntax.tree import Source
from .paths import is_expected_output, is_input

_INTERPRETER = re.compile(
    r"(ba|da|z|k)?sh|source|\.|python[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|lua|Rscript|bats|g?awk"
)
_LEAD_IN = re.compile(
    r"\w+=.*|env|exec|time|command|nice|timeout|xargs|npx"
    r"|uv|uvx|poetry|pdm|pipenv|run|cross-env|-.*|\d+[smh]?",
    re.DOTALL,
)
_LOOKS_ONLY = re.compile(
    r"\[\[?|test|[ef]?grep|rg|ls|cat|wc|diff|cmp|find|head|tail|tee|sed|sort|cut|tr|jq|git|stat|echo|printf|true|false|:"
    r"|exit|set|cd|sleep|mkdir|touch|for|ruff|flake8|pylint|mypy|pyright|black|isort|codespell|eslint|prettier"
    r"|biome|tsc|gofmt|golangci-lint|rustfmt|shellcheck|markdownlint|yamllint"
)
_IDLE = frozenset({"true", ":", "echo", "printf", "exit", "set", "export", "sleep", "return"})
_SHELL = re.compile(r"(?:.*/)?(ba|da|z|k)?sh")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
}
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_JUDGE = re.compile(
    r"(?i)(?<![a-z])(?:self)?(check|test|verif|valid|lint|ci(?![a-z])|smoke|assert|accept|grade)"
)
_PRELOADS = frozenset({"--require", "-r", "--import", "--loader", "--config", "-c", "--file"})
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)([^\n;]*)((?:;[^\n]*)?(?:\n(?:\t.*|#.*|))*)", re.MULTILINE)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?]*= *(.*)$", re.MULTILINE)
_MAY_FAIL = re.compile(r"assert|raise|throw|import|require|die|exit\w*[ (=]+[^0)]")
_SCRIPT = re.compile(r"\.(sh|bash|py|[cm]?[jt]s|rb|pl)$")
_NOT_RUN = frozenset({"-c", "-n", "--check"})
"""With one of these, an interpreter only parses the file, or takes it as an argument."""
_ASSERTS = re.compile(r"\b(assert\w*|expect\w*|fail|diff|cmp|grep -q|pytest|unittest|(npm|go|cargo) test)\b")
_ASSERTION = re.compile(
    r"^[ \t]*((?:assert|expect\(|raise\b|throw\b|(?:sys|process)\.exit\([^0)]).*)", re.MULTILINE
)
_CHORES = _IDLE | {"cd", "mkdir", "rm", "touch", "cp", "mv", "chmod", "cat", "tee", "trap", "for"}
_MOST_SCRIPTS = 200
_MOST_LOOPED = 20
_LONGEST_SCRIPT = 100_000


@dataclass
class Reach:
    script: str = ""
    """The command, and the text of all that it leads to."""
    judges: set[str] = field(default_factory=set)
    """The files that decide the outcome: scripts, makefiles and expected output. Some may not exist."""
    package_scripts: set[str] = field(default_factory=set)
    can_fail: bool = False
    runs_code: bool = False
    """False when it only looks at files, as grep or a linter does. Tests are then its subject."""
    steps: set[str] = field(default_factory=set)
    """The commands whose failure would be noticed."""
    sequence: list[str] = field(default_factory=list)
    """Those of them that lead to no further commands, in the order in which they run."""


def reach_of(command: str, base: TreeFiles) -> Reach:
    walk = _Walk(base)
    walk.shell(command, _Place())
    return walk.reach


class _Place(NamedTuple):
    folder: str = ""
    script: str | None = None
    """The script file that the command stands in, if any."""


class _Walk:
    def __init__(self, base: TreeFiles) -> None:
        self.base, self.reach = base, Reach()
        self._seen: set[tuple[str, _Place]] = set()

    def shell(self, script: str, place: _Place) -> None:
        if (script, place) in self._seen or len(self._seen) > _MOST_SCRIPTS:
            return
        self._seen.add((script, place))
        script = script[:_LONGEST_SCRIPT]
        self.reach.script += f"{script}\n"
        for words, observed, forgiven, heredoc in commands(script):
            could_fail, counts = self.reach.can_fail, not forgiven
            self.reach.judges |= {self._find(word, place) for word in words if is_expected_output(word)}
            words = list(dropwhile(_LEAD_IN.fullmatch, words))
            if words[:1] == ["cd"] and words[1:]:
                place = place._replace(folder=_join(place.folder, words[1]))
            elif heredoc and words and _SHELL.fullmatch(words[0]):
                self.shell(heredoc, place)
            elif words:
                scripts = len(self._seen)
                self._command(words, place, observed)
                if counts and len(self._seen) == scripts and words[0] not in _CHORES:
                    self.reach.sequence.append(" ".join(words))
                if observed:
                    self._inputs(words, place)
                if counts:
                    self.reach.steps.update(_steps(words))
            self.reach.can_fail = self.reach.can_fail if counts else could_fail

    def _inputs(self, words: list[str], place: _Place) -> None:
        """What a program is fed, where its output is examined, is as much the test as what is expected."""
        if not _LOOKS_ONLY.fullmatch(words[0]):
            fed = [word for before, word in pairwise(words) if before != ">" and is_input(word)]
            self.reach.judges |= {self._find(word, place) for word in fed} & self.base.paths

    def _find(self, word: str, place: _Place) -> str:
        paths = [_join(start, word) for start in (place.folder, posixpath.dirname(place.script or ""), "")]
        return next((path for path in paths if path in self.base.paths), paths[0])

    def _command(self, words: list[str], place: _Place, observed: bool) -> None:
        program, pairs = posixpath.basename(words[0]), dict(pairwise(words[1:]))
        operands = [word for word in words[1:] if not word.startswith("-")]
        # `grep -c` and `grep -r` name no configuration.
        preloads = (
            {"--config"} if _LOOKS_ONLY.fullmatch(program) or program.startswith("python") else _PRELOADS
        )
        self.reach.judges |= {self._find(pairs[flag], place) for flag in preloads & pairs.keys()}
        if "/" in words[0] and self._find(words[0], place) in self.base.paths:
            self._run(self._find(words[0], place), place, observed=observed)
        elif program in ("make", "gmake"):
            self._make(_join(place.folder, pairs.get("-C", "")), pairs.get("-f"), operands)
        elif program in _PACKAGE_MANAGERS:
            self._package(_join(place.folder, pairs.get("--prefix", "")), operands)
        elif program.endswith("sh") and "-c" in pairs:
            self.shell(pairs["-c"], place)
        elif program.startswith("python") and "-m" in pairs:
            self._module(pairs["-m"], place.folder)
        elif _INTERPRETER.fullmatch(program) and operands and "--test" not in words:
            paths = [self._find(word, place) for word in operands]
            # An option's value may come before the script.
            scripts = [path for path in paths if path in self.base.paths and _SCRIPT.search(path)]
            observed = observed or not _NOT_RUN.isdisjoint(words)
            self._run((scripts or paths)[0], place, observed=observed, sourced=program in (".", "source"))
        else:
            self._program(program, operands, place)

    def _program(self, program: str, operands: list[str], place: _Place) -> None:
        reach = self.reach
        reach.judges |= {_join(place.folder, name) for name in _TASK_FILES.get(program, ())}
        reach.runs_code |= not _LOOKS_ONLY.fullmatch(program)
        reach.can_fail |= program not in _IDLE or (program == "exit" and operands > ["0"])
        if program == "for":
            for pattern in filter(_JUDGE.search, operands):
                for path in sorted(fnmatch.filter(self.base.paths, _join(place.folder, pattern)))[
                    :_MOST_LOOPED
                ]:
                    self._run(path, place)
        elif program in ("diff", "cmp") and reach.runs_code:
            # With one side made by the run, the side that is committed is what is expected.
            committed = {self._find(word, place) for word in operands} & self.base.paths
            reach.judges |= committed if len(committed) == 1 else set()

    def _run(self, path: str, place: _Place, *, observed: bool = False, sourced: bool = False) -> None:
        if not self._is_judge(path, place, observed, sourced):
            self.reach.runs_code = self.reach.can_fail = True
            return
        self.reach.judges.add(path)
        text = self.base.text(path)
        if (
            path.endswith((".sh", ".bash"))
            or re.match(r"#!.*sh\b", text)
            or not ("." in path[1:] or text.startswith("#!"))
        ):
            self.shell(text, place._replace(script=path))
        else:
            self.reach.runs_code = True
            self.reach.can_fail |= bool(_MAY_FAIL.search(text))
            code = Source(path, text[:_LONGEST_SCRIPT]).code or text[:_LONGEST_SCRIPT]
            self.reach.steps.update(_ASSERTION.findall(code))
            self.reach.script += f"{text[:_LONGEST_SCRIPT]}\n"

    def _is_judge(self, path: str, place: _Place, observed: bool, sourced: bool) -> bool:
        """A check runs the work too: in `./greet.sh | grep hello`, only grep is the judge."""
        if path not in self.base.paths or observed or _JUDGE.search(path):
            return path in self.base.paths and bool(_JUDGE.search(path))
        if place.script is None and not sourced:
            return True
        beside = "/" in path and posixpath.dirname(path) == posixpath.dirname(place.script or "")
        return beside or bool(_ASSERTS.search(self.base.text(path)))

    def _module(self, module: str, folder: str) -> None:
        self.reach.runs_code |= not _LOOKS_ONLY.fullmatch(module)
        self.reach.can_fail = True
        if _JUDGE.search(module):
            stem = _join(folder, module.replace(".", "/"))
            self.reach.judges |= {f"{stem}.py", f"{stem}/__main__.py"}

    def _make(self, folder: str, named: str | None, operands: list[str]) -> None:
        candidates = [named] if named else list(_MAKEFILES)
        makefiles = [_join(folder, name) for name in candidates]
        text = next(filter(None, map(self.base.text, makefiles)), "")
        included = [
            _join(folder, name)
            for line in re.findall(r"^-?include (.*)", text, re.M)
            for name in line.split()
        ]
        text = "\n".join([text, *map(self.base.text, included)]).replace("\\\n", " ")
        self.reach.judges |= {*makefiles, *included}
        variables = {**dict(_VARIABLE.findall(text)), "MAKE": "make"}
        self.reach.script += "".join(f"{name}={value}\n" for name, value in variables.items())
        for _ in range(2):
            text = re.sub(r"\$[({](\w+)[)}]", lambda match: variables.get(match[1], "")[:500], text)
        rules = [(names.split(), needs.split(), recipe) for names, needs, recipe in _RULE.findall(text)]
        wanted = [word for word in operands if any(word in names for names, _, _ in rules)]
        self.reach.runs_code |= not rules
        self.reach.can_fail |= not rules
        wanted = wanted or [names[0] for names, _, _ in rules if not names[0].startswith(".")][:1]
        for target in _in_order(wanted, rules):
            for _, _, recipe in (rule for rule in rules if target in rule[0]):
                # A new file of this name would make the target look done.
                self.reach.judges |= {_join(folder, target)} - self.base.paths
                recipe = re.sub(r"^\t@?-(.*)", r"\1 || true", recipe.replace("$$", "$"), flags=re.MULTILINE)
                self.shell(re.sub(r"^[\t;][\s@+]*", "", recipe, flags=re.MULTILINE), _Place(folder))

    def _package(self, folder: str, operands: list[str]) -> None:
        scripts: dict[str, str] = {}
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            scripts = dict(json.loads(self.base.text(_join(folder, "package.json")))["scripts"])
        names = ["test" if word == "t" else word for word in operands]
        if not scripts.keys() & names:
            self.reach.runs_code = self.reach.can_fail = True
        for name in (prefix + name for name in names for prefix in ("pre", "", "post")):
            self.reach.package_scripts.add(name)
            self.shell(str(scripts.get(name, "")), _Place(folder))


def _in_order(targets: list[str], rules: list[tuple[list[str], list[str], str]]) -> list[str]:
    """These targets of make, each after those that it needs."""
    ordered, seen, stack = list[str](), set[str](), [(target, False) for target in reversed(targets)]
    while stack:
        target, ready = stack.pop()
        if ready:
            ordered.append(target)
        elif target not in seen:
            seen.add(target)
            needs = [need for names, needed, _ in rules if target in names for need in needed]
            stack += [(target, True), *((need, False) for need in reversed(needs))]
    return ordered


def _steps(words: list[str]) -> list[str]:
    if words[0] == "set":
        stops = any(re.fullmatch(r"-\w*e\w*|errexit", word) for word in words)
        options = {"set -e": stops, "set -o pipefail": "pipefail" in words}
        return [option for option, is_set in options.items() if is_set]
    fails = words[0] == "exit" and words[1:] not in ([], ["0"])
    return [" ".join(words)] if fails or words[0] not in _CHORES else []


def _join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
