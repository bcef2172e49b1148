"""The code that a change adds or alters, outside the tests."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field

from ...domain.hunks import Hunk
from ...workspace.repo import Repo
from ..syntax.change import Change, ChangedFile, is_vendored
from ..syntax.languages import grammar_of
from ..syntax.tree import Source
from ..test_files.paths import is_code, is_runner_config, is_test_path
from .statements import Statement, is_default, statements_of

MOST_LINES, LONGEST_LINE = 5000, 5000
"""A file with more changed lines, or with a longer line, is taken for generated and is not measured."""

_NOT_THE_PRODUCT = re.compile(
    r"^(?:docs?|examples?|bench|benches|benchmarks?|perf(?:ormance)?|profil(?:er|ing)|fuzz(?:er|ing)?)/|(?:^|/)(?:setup\.py|build\.rs)$"
    r"|\.pyi$|\.d\.[cm]?ts$|(?:^|/)\.[^/]+$|^[^/]+\.config\.[cm]?[jt]s$"
)
_SAYS_NOTHING = re.compile(rb"\W*$|\s*(?:#|//|/\*|\*|<!--|(?:end|else|fi|done|esac)\s*$)")


@dataclass(eq=False)
class FileCode:
    diff: ChangedFile
    statements: dict[Statement, list[int]] = field(default_factory=dict)
    """Each new or altered one, with those of its lines that changed."""
    unparsed: list[int] = field(default_factory=list)
    """The changed lines of a file that has no syntax tree."""

    @property
    def path(self) -> str:
        return self.diff.path

    @property
    def source(self) -> Source:
        return self.diff.new

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.diff.new_content).hexdigest()[:16]

    def hunk_at(self, line: int) -> Hunk:
        hunks = self.diff.hunks
        return hunks[bisect_left(hunks, line, key=lambda hunk: hunk.new.stop)]


@dataclass(frozen=True)
class ChangedCode:
    files: tuple[FileCode, ...] = ()
    tracked: frozenset[str] = frozenset()
    """Every path of the new tree."""
    unread: tuple[str, ...] = ()
    """Source files past the limits of size and number."""

    def __bool__(self) -> bool:
        return bool(self.files or self.unread)

    def written_in(self, *grammars: str) -> list[FileCode]:
        return [file for file in self.files if file.statements and file.source.grammar in grammars]


def is_product_code(path: str) -> bool:
    if is_test_path(path) or is_runner_config(path) or is_vendored(path) or _NOT_THE_PRODUCT.search(path):
        return False
    return is_code(path) or grammar_of(path) is not None


def changed_code(repo: Repo, tree: str, change: Change) -> ChangedCode:
    """It runs git."""
    diffs = [diff for diff in change.files.values() if diff.change.new_mode != "120000"]
    diffs = [diff for diff in diffs if is_product_code(diff.path)]
    unread = [file.path for file in change.unread if is_product_code(file.path) and file.status != "deleted"]
    unread += [diff.path for diff in diffs if not _is_readable(diff)]
    files = [_read(diff) for diff in diffs if _is_readable(diff)]
    _drop_moved(files)
    kept = tuple(file for file in files if file.statements or file.unparsed)
    return ChangedCode(kept, frozenset(repo.files(tree) if kept else ()), tuple(unread))


def _is_readable(diff: ChangedFile) -> bool:
    longest = max(map(len, diff.new_content.split(b"\n")))
    return len(diff.added) <= MOST_LINES and longest <= LONGEST_LINE


def _read(diff: ChangedFile) -> FileCode:
    if _is_parsed(diff):
        statements = _touched(diff.new, diff.added)
        defaults = [each for each in statements if is_default(each.node)]
        known = {function["name"].code for function in diff.old.root.all("function")} if defaults else ()
        # The defaults of a new function are part of its declaration.
        for each in defaults:
            if each.node.around("function")["name"].code not in known:
                del statements[each]
        return FileCode(diff, statements)
    texts = diff.new_content.split(b"\n")
    return FileCode(diff, unparsed=[n for n in sorted(diff.added) if not _SAYS_NOTHING.match(texts[n - 1])])


def _is_parsed(diff: ChangedFile) -> bool:
    return grammar_of(diff.path) not in (None, "bash")


def _touched(source: Source, changed: Set[int]) -> dict[Statement, list[int]]:
    found = {each: sorted(each.lines & changed) for each in statements_of(source)} if changed else {}
    return {statement: lines for statement, lines in found.items() if lines}


def _drop_moved(files: list[FileCode]) -> None:
    """A statement that was only moved, indented or formatted is not new."""
    diffs = [file.diff for file in files if _is_parsed(file.diff)]
    removed = [each for diff in diffs for each in _touched(diff.old, diff.removed)]
    left, placed = Counter(each.code for each in removed), Counter(map(_in_its_place, removed))
    # Of two equal statements, the old one is that which stands where one stood before.
    for file in files:
        for statement in list(file.statements):
            if placed[key := _in_its_place(statement)] > 0:
                placed[key] -= 1
                left[statement.code] -= 1
                del file.statements[statement]
    for file in files:
        for statement in list(file.statements):
            if left[statement.code] > 0:
                left[statement.code] -= 1
                del file.statements[statement]


def _in_its_place(statement: Statement) -> tuple[str, str, str]:
    node = statement.node
    return statement.code, node.around("if")["condition"].code, node.around("function")["name"].code
