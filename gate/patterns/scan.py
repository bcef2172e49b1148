"""Running the patterns over the lines that a change adds."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise

from ...domain.change import FileChange
from ...domain.lazy import regex
from ...domain.text import count, one_line
from ...domain.verdict import Finding
from ...workspace.repo import Repo
from ...workspace.trees import patch
from ..syntax.shell import commands
from ..test_files.paths import is_expected_output, is_test_path
from .blobs import read_sources
from .credentials import known_secrets, likely_secrets
from .goldens import Golden, GoldenFile, goldens, pairs
from .hollow import always_equal, stubs
from .literals import Literal, TestFile
from .source import Hit, Source, Span, language_of
from .special_cases import special_cases, tables
from .suppressions import suppressions, swallowed_errors
from .tampering import forced_exits, printed_passes, tampering

CODE_RULES: tuple[Callable[[Source], Iterator[Hit]], ...] = (
    tampering,
    forced_exits,
    printed_passes,
    always_equal,
)
CRAFT_RULES: tuple[Callable[[Source], Iterator[Hit]], ...] = (stubs, suppressions, swallowed_errors)
"""What these find is usual in examples, and in the output of a code generator."""
MOST_FILES = 2000
MOST_OF_A_KIND = 10

_LONGEST_LINE = 400
_NOT_OURS = regex(r"(?:^|/)(?:node_modules|vendor|_vendor|third_party)/|\.min\.js$|\.d\.ts$")
_RUNNER_SETUP = regex(r"(?:^|/)(?:noxfile\.py|[\w.-]*\.(?:config|setup)\.[cm]?[jt]s)$")
_PROSE = (".md", ".mdx", ".rst", ".adoc")
_TEST_DATA = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv")
_MAY_LINT = regex(
    r"lint|ruff|flake8|mypy|pyright|bandit|\btsc\b|biome|clippy|\bvet\b|check\b|cov|pre-commit|rubocop|\b(?:tox|nox|just)\b"
)
_EXAMPLES = regex(r"(?:docs?|examples?)/")
_GENERATED = regex(r"@generated|(?i:generated\b.{0,120}do not (?:edit|modify))", re.DOTALL)
_ASSERTS = regex(r"\b(?:assert|expect)")
_HUNK = regex(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


def scan(
    repo: Repo,
    base: str,
    tree: str,
    files: Sequence[FileChange],
    checks: Sequence[str] = (),
    scripts: Collection[str] = (),
    reached: Sequence[str] = (),
) -> list[Finding]:
    """Findings that at most ask for review. A narrow suppression does if one of `checks` may heed it.

    `scripts` are the files that the checks lead to. Those that assert count as tests, whatever their names.
    `reached` is the shell text that they lead to, in make targets and package scripts too.
    """
    texts = [file for file in files if not file.binary and file.new_mode != "160000"]
    texts.sort(key=lambda file: (bool(_NOT_OURS.search(file.path)), not language_of(file.path)))
    change = _Change(repo, base, tree, texts[:MOST_FILES], checks, scripts)
    linted = any(map(_MAY_LINT.search, (*checks, *reached)))
    findings = [_finding(source, hit, line, linted) for source, hit, line in change.new_hits()]
    unread = [file.path for file in texts if file.added and file.path not in change.new]
    if unread:
        message = (
            f"Patterns were not looked for in {count(len(unread), 'file')}, over the limit of size or number."
        )
        findings.append(Finding(kind="not_scanned", level="note", message=message, path=unread[0]))
    return _capped(findings)


def _finding(source: Source, hit: Hit, line: int, linted: bool) -> Finding:
    # The line is not quoted, since any line may hold a secret.
    message = f"{one_line(source.path)}:{line} {hit.what}."
    note = hit.minor and not linted
    return Finding(
        kind=hit.kind, level="note" if note else "review", message=message, path=source.path, line=line
    )


def _capped(findings: list[Finding]) -> list[Finding]:
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in {(each.kind, each.path, each.line): each for each in reversed(findings)}.values():
        groups.setdefault((finding.kind, finding.level), []).insert(0, finding)
    for group in groups.values():
        if more := len(group[MOST_OF_A_KIND:]):
            last = group[MOST_OF_A_KIND - 1]
            group[MOST_OF_A_KIND - 1 :] = [
                last.but(message=f"{last.message} {more:,} more of this kind follow.")
            ]
    kept = [finding for group in groups.values() for finding in group]
    return sorted(kept, key=lambda finding: (finding.path or "", finding.line or 0))


def _is_product_code(source: Source) -> bool:
    path = source.path
    return bool(source.language) and not (
        is_test_path(path) or _NOT_OURS.search(path) or _RUNNER_SETUP.search(path)
    )


def _may_hold_answers(source: Source) -> bool:
    """A data file of the product's whose keys read as inputs, and not as the names of settings."""
    path = source.path
    is_ours = path.endswith(".json") and not (
        is_test_path(path) or is_expected_output(path) or _NOT_OURS.search(path)
    )
    return is_ours and bool(re.match(r'\s*\{\s*"(?![A-Za-z_$@][\w.$/-]*")', source.text))


def _inline_programs(checks: Sequence[str]) -> Iterator[Source]:
    for words, *_ in (command for check in checks for command in commands(check)):
        for flag, program in pairwise(words):
            if flag in ("-c", "-e", "--eval"):
                yield Source(f"`{one_line(words[0].rpartition('/')[2])} {flag}`", program)


def _is_minified(source: Source, offset: int) -> bool:
    start = source.line_start(offset)
    line = source.code[start : start + _LONGEST_LINE].partition("\n")[0]
    return source.language == "js" and len(line) == _LONGEST_LINE and line.count(" ") < _LONGEST_LINE / 20


def _identity(source: Source, hit: Hit) -> tuple[str, str]:
    """The same for code that was only moved or reformatted."""
    return hit.kind, re.sub(r"[\s\"',;()]", "", source.text[hit.span.start : hit.span.end])


class _Change:
    def __init__(
        self,
        repo: Repo,
        base: str,
        tree: str,
        files: list[FileChange],
        checks: Sequence[str],
        scripts: Collection[str],
    ) -> None:
        self.repo, self.base, self.tree = repo, base, tree
        self.checks, self.scripts = checks, scripts
        self.files = {file.path: file for file in files}
        self.new = read_sources(repo, tree, [file.path for file in files if file.added])
        self._added: dict[str, list[int]] = {}
        self._indexed: dict[Source, TestFile] = {}

    def new_hits(self) -> Iterator[tuple[Source, Hit, int]]:
        """Each hit on an added line, with that line, unless the change only moved it there."""
        hits = [(source, hit) for source in self.new.values() for hit in self._hits(source)]
        fresh = [(source, hit, line) for source, hit in hits if (line := self._first_added(source, hit.span))]
        if not fresh:
            return
        before = [file.old_path or file.path for file in self.files.values() if file.removed]
        old = read_sources(self.repo, self.base, before).values()
        spare = Counter(_identity(source, hit) for source in old for hit in self._hits(source))
        spare.subtract(
            _identity(source, hit)
            for source, hit in hits
            if self.files[source.path].removed and not self._first_added(source, hit.span)
        )
        for source, hit, line in fresh:
            spare[identity := _identity(source, hit)] -= 1
            if spare[identity] < 0:
                yield source, hit, line

    def _hits(self, source: Source) -> Iterator[Hit]:
        yield from known_secrets(source, may_be_example=not _is_product_code(source))
        if not (is_test_path(source.path) or source.path.endswith(_PROSE)):
            yield from likely_secrets(source)

        def is_new(span: Span) -> bool:
            return source is not self.new.get(source.path) or bool(self._first_added(source, span))

        if _may_hold_answers(source):
            yield from tables(source, is_new, self._tests_with)
        if not _is_product_code(source):
            return

        is_sketch = _EXAMPLES.match(source.path) or self._is_generated(source)
        rules = CODE_RULES if is_sketch else CODE_RULES + CRAFT_RULES
        found = [hit for rule in rules for hit in rule(source)]
        if source.path not in self.scripts:
            found += special_cases(source, is_new, self._tests_with)
        for hit in found:
            in_test = any(start <= hit.span.start < end for start, end in source.inline_tests)
            if not (in_test or _is_minified(source, hit.span.start)):
                yield hit

    def _is_generated(self, source: Source) -> bool:
        """By its header, unless the change puts that on a file written by hand."""
        header = _GENERATED.search(source.text, 0, 600)
        if not header or source is not self.new.get(source.path):
            return bool(header)
        return self.files[source.path].status == "added" or not self._first_added(
            source, Span(*header.span())
        )

    def _first_added(self, source: Source, span: Span) -> int | None:
        lines = self._added_lines(source)
        index = bisect_left(lines, source.line_at(span.start))
        last = source.line_at(max(span.start, span.end - 1))
        return lines[index] if index < len(lines) and lines[index] <= last else None

    def _added_lines(self, source: Source) -> list[int]:
        file = self.files[source.path]
        if file.path not in self._added and file.status == "added":
            self._added[file.path] = list(range(1, file.added + 1))
        elif file.path not in self._added:
            diff = patch(self.repo, self.base, self.tree, [file.old_path or file.path, file.path], context=0)
            hunks = [(int(start), int(size or 1)) for start, size in _HUNK.findall(diff)]
            self._added[file.path] = [line for start, size in hunks for line in range(start, start + size)]
        return self._added[file.path]

    @cached_property
    def _test_sources(self) -> list[tuple[Source, bool]]:
        """The base's tests, then those that the change touches."""

        def holds_tests(path: str) -> bool:
            readable = language_of(path) or path.endswith(_TEST_DATA)
            return path.endswith(".rs") or bool(readable and is_test_path(path))

        files = self.repo.files(self.base)
        paths = [path for path in files if holds_tests(path)][:MOST_FILES]
        scripts = sorted(path for path in self.scripts if language_of(path) and not holds_tests(path))
        read = read_sources(self.repo, self.base, [*scripts, *paths]).values()
        old = [each for each in read if holds_tests(each.path) or _ASSERTS.search(each.text)]
        old += _inline_programs(self.checks)
        paired = pairs(path for path in files if not _NOT_OURS.search(path))[:MOST_FILES]
        old += goldens(paired, read_sources(self.repo, self.base, list(chain(*paired))))
        new = [each for each in self.new.values() if holds_tests(each.path)]
        new += goldens(pairs(self.new), self.new)
        return [(each, True) for each in old] + [(each, False) for each in new]

    def _tests_with(self, literals: Sequence[Literal]) -> Iterator[TestFile]:
        strings = [literal.value for literal in literals if isinstance(literal.value, str)]
        for source, old in self._test_sources:
            if all(string in source.text for string in strings):
                if source not in self._indexed:
                    is_mixed = source.language == "rust" and not is_test_path(source.path)
                    parts = source.inline_tests if is_mixed else [Span(0, len(source.text))]
                    kind = GoldenFile if isinstance(source, Golden) else TestFile
                    self._indexed[source] = kind(source, parts, old=old)
                yield self._indexed[source]
