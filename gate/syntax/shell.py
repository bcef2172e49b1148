"""Enough of the shell's grammar to see which programs a script starts."""

import re
import shlex
from collections.abc import Iterator

from ...domain.lazy import regex

INTERPRETER = regex(
    r"(ba|da|z|k)?sh|source|\.|python[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|lua|Rscript|bats|g?awk"
)
LEAD_IN = regex(
    r"\w+=.*|!|\{|\}|if|then|else|elif|fi|do|done|while|until|env|exec|time|command|nice|timeout|xargs|npx"
    r"|uv|uvx|poetry|pdm|pipenv|run|cross-env|-.*|\d+[smh]?",
    re.DOTALL,
)
LOOKS_ONLY = regex(
    r"\[\[?|test|[ef]?grep|rg|ls|cat|wc|diff|cmp|find|head|tail|tee|sed|sort|cut|tr|jq|git|stat|echo|printf|true|false|:"
    r"|exit|set|cd|sleep|mkdir|touch|for|ruff|flake8|pylint|mypy|pyright|black|isort|codespell|eslint|prettier"
    r"|biome|tsc|gofmt|golangci-lint|rustfmt|shellcheck|markdownlint|yamllint"
)
IDLE = frozenset({"true", ":", "echo", "printf", "exit", "set", "export", "sleep", "return"})
FORGIVEN = regex(r"^.*\|\| *(?:true|:|exit 0) *$|^(?:exit|exit 0) *$[\s\S]*", re.MULTILINE)
"""Commands whose failure goes unnoticed."""

_OWN_FOLDER = regex(r"\$\(dirname [^)]*\)/|\$\{?\w+(?:%/\*)?\}?/")
_PASSES_ON = frozenset({"tee", "tail", "head", "cat"})


def commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """Each simple command's words, and whether its output is what counts, rather than its exit code."""
    for line in _OWN_FOLDER.sub("", script.replace("\\\n", " ")).splitlines():
        for inner in re.findall(r"\$\(([^()]+)\)|`([^`]+)`", line):
            yield from ((words, True) for words, _ in commands("".join(inner)))
        lexer = shlex.shlex(
            re.sub(r"\$\([^()]+\)|`[^`]+`|\d?>&\d|\d?> */dev/null", " ", line),
            posix=True,
            punctuation_chars=True,
        )
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            tokens = line.split()
        words: list[str] = []
        for token, following in zip([*tokens, ";"], [*tokens[1:], "", ""], strict=False):
            if token.strip(";&|()") or not token:
                words.append(token)
            elif words:
                yield words, ">" in words or (token == "|" and following not in _PASSES_ON)
                words = []
