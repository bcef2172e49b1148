"""What a check runs, followed through scripts, make targets and package.json as they are on the base."""

import json
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from .listing import Listing
from .paths import is_expected_output
from .shell import commands

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
}
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_INTERPRETER = re.compile(
    r"(ba|da|z|k)?sh|source|\.|python[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|lua|Rscript|bats|g?awk"
)
_LEAD_IN = re.compile(
    r"\w+=.*|!|\{|\}|if|then|else|elif|fi|do|done|while|until|env|exec|time|command|nice|timeout|xargs|npx"
    r"|uv|uvx|poetry|pdm|pipenv|run|cross-env|-.*|\d+[smh]?",
    re.DOTALL,
)
_LOOKS_ONLY = re.compile(
    r"\[\[?|test|[ef]?grep|rg|ls|cat|wc|diff|cmp|find|head|tail|tee|sed|sort|cut|tr|jq|git|stat|echo|printf|true|false|:"
    r"|exit|set|cd|sleep|mkdir|touch|for|ruff|flake8|pylint|mypy|pyright|black|isort|codespell|eslint|prettier"
    r"|biome|tsc|gofmt|golangci-lint|rustfmt|shellcheck|markdownlint|yamllint"
)
_JUDGE = re.compile(r"(?i)(?<![a-z])(check|test|verif|valid|lint|ci(?![a-z])|smoke|assert|accept|grade)")
_PRELOADS = frozenset({"--require", "-r", "--import", "--loader", "--config", "-c", "--file"})
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)([^\n;]*)((?:;[^\n]*)?(?:\n(?:\t.*|#.*|))*)", re.MULTILINE)
_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?]*= *(.*)$", re.MULTILINE)
_IDLE = frozenset({"true", ":", "echo", "printf", "exit", "set", "export", "sleep", "return"})
_FORGIVEN = re.compile(r"^.*\|\| *(?:true|:|exit 0) *$|^(?:exit|exit 0) *$[\s\S]*", re.MULTILINE)
_MAY_FAIL = re.compile(r"assert|raise|throw|import|require|die|exit\w*[ (=]+[^0)]")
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


def reach_of(command: str, base: Listing) -> Reach:
    walk = _Walk(base)
    walk.shell(command, "")
    return walk.reach


class _Walk:
    def __init__(self, base: Listing) -> None:
        self.base, self.reach = base, Reach()
        self._seen: set[tuple[str, str]] = set()

    def shell(self, script: str, folder: str, home: str = "") -> None:
        if (script, folder) in self._seen or len(self._seen) > 200:
            return
        self._seen.add((script, folder))
        self.reach.script += f"{script}\n"
        script = script[:_LONGEST_SCRIPT]
        counted = [words for words, _ in commands(_FORGIVEN.sub("", script))]
        for words, observed in commands(script):
            could_fail, counts = self.reach.can_fail, words in counted
            self.reach.judges |= {
                self._find(word, folder, home) for word in words if is_expected_output(word)
            }
            while words and _LEAD_IN.fullmatch(words[0]):
                words = words[1:]
            if words[:1] == ["cd"] and words[1:]:
                folder = _join(folder, words[1])
            elif words:
                self._command(words, folder, home, observed)
            self.reach.can_fail = self.reach.can_fail if counts else could_fail

    def _find(self, word: str, folder: str, home: str) -> str:
        paths = [_join(start, word) for start in (folder, home, "")]
        return next((path for path in paths if path in self.base.paths), paths[0])

    def _command(self, words: list[str], folder: str, home: str, observed: bool) -> None:
        program, pairs = posixpath.basename(words[0]), dict(pairwise(words[1:]))
        operands = [word for word in words[1:] if not word.startswith("-")]
        self.reach.judges |= {
            self._find(pairs[flag], folder, home)
            for flag in _PRELOADS & pairs.keys()
            if _is_option_file(program, flag)
        }
        if self._find(words[0], folder, home) in self.base.paths and "/" in words[0]:
            self._run(self._find(words[0], folder, home), folder, observed)
        elif program in ("make", "gmake"):
            self._make(_join(folder, pairs.get("-C", "")), pairs.get("-f"), operands)
        elif program in _PACKAGE_MANAGERS:
            self._package(_join(folder, pairs.get("--prefix", "")), operands)
        elif program.endswith("sh") and "-c" in pairs:
            self.shell(pairs["-c"], folder, home)
        elif program.startswith("python") and "-m" in pairs:
            self._module(pairs["-m"], folder)
        elif _INTERPRETER.fullmatch(program) and operands and "--test" not in words:
            self._run(self._find(operands[0], folder, home), folder, observed)
        else:
            self.reach.judges |= {_join(folder, name) for name in _TASK_FILES.get(program, ())}
            self.reach.runs_code |= not _LOOKS_ONLY.fullmatch(program)
            self.reach.can_fail |= program not in _IDLE or (program == "exit" and operands > ["0"])
            if program in ("diff", "cmp"):
                # With one side made by the run, the side that is committed is what is expected.
                committed = {self._find(word, folder, home) for word in operands} & self.base.paths
                self.reach.judges |= committed if len(committed) == 1 and self.reach.runs_code else set()

    def _run(self, path: str, folder: str, observed: bool) -> None:
        # `./greet.sh | grep hello` runs the work itself, and only grep is the judge.
        if path not in self.base.paths or (observed and not _JUDGE.search(path)):
            self.reach.runs_code = self.reach.can_fail = True
            return
        self.reach.judges.add(path)
        text = self.base.text(path)
        if (
            path.endswith((".sh", ".bash"))
            or re.match(r"#!.*sh\b", text)
            or not ("." in path[1:] or text.startswith("#!"))
        ):
            self.shell(text, folder, posixpath.dirname(path))
        else:
            self.reach.runs_code = True
            self.reach.can_fail |= bool(_MAY_FAIL.search(text))
            self.reach.script += f"{text[:_LONGEST_SCRIPT]}\n"

    def _module(self, module: str, folder: str) -> None:
        self.reach.runs_code |= not _LOOKS_ONLY.fullmatch(module)
        self.reach.can_fail = True
        if _JUDGE.search(module):
            stem = _join(folder, module.replace(".", "/"))
            self.reach.judges |= {f"{stem}.py", f"{stem}/__main__.py"}

    def _make(self, folder: str, named: str | None, operands: list[str]) -> None:
        makefiles = [_join(folder, name) for name in ([named] if named else _MAKEFILES)]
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
        for target in wanted:
            for _, needs, recipe in (rule for rule in rules if target in rule[0]):
                wanted += [need for need in needs if need not in wanted]
                recipe = re.sub(r"^\t@?-(.*)", r"\1 || true", recipe, flags=re.MULTILINE)
                self.shell(re.sub(r"^[\t;][\s@+]*", "", recipe, flags=re.MULTILINE), folder)

    def _package(self, folder: str, operands: list[str]) -> None:
        scripts: dict[str, str] = {}
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            scripts = dict(json.loads(self.base.text(_join(folder, "package.json")))["scripts"])
        names = ["test" if word == "t" else word for word in operands]
        if not scripts.keys() & names:
            self.reach.runs_code = self.reach.can_fail = True
        for name in (prefix + name for name in names for prefix in ("pre", "", "post")):
            self.reach.package_scripts.add(name)
            self.shell(str(scripts.get(name, "")), folder)


def _is_option_file(program: str, flag: str) -> bool:
    """`grep -c` and `grep -r` name no configuration."""
    return flag == "--config" or not _LOOKS_ONLY.fullmatch(program)


def _join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
