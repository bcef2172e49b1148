"""Enough of the shell's grammar to see which programs a script starts."""

import re
import shlex
from collections.abc import Iterator

_OWN_FOLDER = re.compile(r"\$\(dirname [^)]*\)/|\$\{?\w+(?:%/\*)?\}?/")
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
