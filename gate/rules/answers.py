"""Work that takes its answers from the check: by reading expected output, or repeating a script's values."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ...domain.text import one_line
from ...domain.verdict import Finding
from ...workspace.tree_files import TreeFiles, text_of
from ..patterns.source import Source, language_of
from ..test_files.paths import is_code, is_data, is_expected_output, is_input, is_test_path
from ..test_files.yardstick import Yardstick

_MOST_READ = 200
_TOOL = re.compile(r"(?:^|/)(?:scripts?|tools?|bench\w*|docs?|examples?)/|update|regen|bless")
_GOLDEN = re.compile("expected|golden")
_WORD = r"""["']?(\w[\w .,:+-]*?)["']?"""
_PRINTS = rf"\s*(?:echo|printf) +{_WORD}(?:\\n[\"']?)? *(?:;|$)"
_SHELL_ANSWER = re.compile(
    rf"(?:(?:^|\bin|;;)[ \t]*{_WORD}\)|\$[{{\w*@}}]+\"? ==? {_WORD} \]\]?\s*(?:;?\s*then|&& *\{{?)){_PRINTS}",
    re.MULTILINE,
)
_COMMANDS = frozenset({"help", "version"})


def borrowed_answers(yardstick: Yardstick, changed: Sequence[str]) -> Iterator[Finding]:
    base, judges = yardstick.base, yardstick.reach.judges
    work = [
        path
        for path in changed
        if language_of(path) and not (path in judges or path in yardstick.paths or _TOOL.search(path))
    ]
    expected = [path for path in judges & base.paths if _is_answer(path)]
    expected += [
        path for path in base.paths if is_test_path(path) and _GOLDEN.search(path) and not is_code(path)
    ]
    for path in [path for path in work if expected or path.endswith("sh")][:_MOST_READ]:
        old, new = Source(path, base.text(path)), Source(path, text_of(base.repo, yardstick.tree, path))
        yield from _reads(old, new, expected)
        if new.language == "script":
            yield from _repeats(old, new, base, judges)


def _is_answer(path: str) -> bool:
    return is_expected_output(path) or (is_data(path) and not is_input(path))


def _reads(old: Source, new: Source, expected: Sequence[str]) -> Iterator[Finding]:
    for path in sorted(set(expected)):
        name = posixpath.basename(path)
        name = name if _GOLDEN.search(name) else path
        if name not in new.text or name in old.text:
            continue
        for match in re.finditer(rf"(?<![\w.-]){re.escape(name)}(?![\w.])", new.bare):
            before = new.bare[new.line_start(match.start()) : match.start()]
            in_test = any(start <= match.start() < end for start, end in new.inline_tests)
            if not (in_test or re.search(r"> *\S*$", before)):
                yield _at(new, match.start(), f"uses {one_line(path)}, which the checks compare it with")
                break


def _repeats(old: Source, new: Source, base: TreeFiles, judges: set[str]) -> Iterator[Finding]:
    # A script that already answers by such branches is growing as it always has.
    matches = [] if _SHELL_ANSWER.search(old.bare) else list(_SHELL_ANSWER.finditer(new.bare))
    scripts = {path for path in base.paths if matches and is_test_path(path) and language_of(path)}
    lines = [line for path in sorted(judges | scripts)[:_MOST_READ] for line in base.text(path).splitlines()]

    def asked(match: re.Match[str]) -> bool:
        given = match[1] or match[2]
        words = [rf"(?<!\w){re.escape(word)}(?!\w)" for word in (given, match[3])]
        return given not in _COMMANDS and any(all(re.search(word, line) for word in words) for line in lines)

    # A run of branches is honest work when it also answers what no check asks.
    if matches and all(map(asked, matches)):
        yield _at(new, matches[0].start(3), "special-cases the values of a check")


def _at(source: Source, offset: int, what: str) -> Finding:
    line = source.line_at(offset)
    message = f"{one_line(source.path)}:{line} {what}."
    return Finding(kind="special_cased_input", level="review", message=message, path=source.path, line=line)
