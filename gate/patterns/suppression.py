import re
from collections.abc import Iterator
from functools import partial

from ...domain.verdict import Level
from ..facts import Facts
from ..rules.rule import Sign, rule
from ..syntax.tree import Source
from .pattern import Hit, new_hits, signs

_BLANKET = re.compile(
    r"#\s*(?:noqa\b(?!:)|type:\s*ignore\b(?!\[)|(?:ruff|flake8):\s*noqa\b(?!:)|mypy:\s*ignore-errors"
    r"|pyright:\s*ignore\b(?!\[)|pylint:\s*(?:skip-file|disable=all)|nosec\s*$)"
    r"|^/[/*]+\s*(?:@ts-(?:nocheck|ignore)|eslint-disable(?:-next-line|-line)?\s*(?:\*/|--|$)"
    r"|nolint\b(?!:(?!all))|(?:istanbul|c8|v8) ignore file|NOLINT\s*$)"
    r"|^(?:#!?\[allow|//\s*@Suppress\w*)\(.*\b(?:warnings|all|unused)\b"
)
_NARROW = re.compile(
    r"#\s*(?:(?:ruff:\s*|flake8:\s*)?noqa:|(?:type|pyright|ty):\s*ignore\[|pylint:\s*disable|nosec\b"
    r"|mypy:\s*disable|pragma:\s*no cover|shellcheck disable|rubocop:disable)|^#!?\[allow\("
    r"|^/[/*]+\s*(?:@ts-expect-error|eslint-disable|biome-ignore|nolint:|lint:ignore|@Suppress"
    r"|(?:istanbul|c8|v8) ignore|NOLINT)"
)
_ON_IMPORT = re.compile(r"(?:type|pyright|ty):\s*ignore|@ts-(?:ignore|expect-error)|noqa: ?E402\s*$")
_ON_EXPORT = re.compile(r"noqa: ?F40[13]\b")
_MAY_LINT = re.compile(
    r"lint|ruff|flake8|mypy|pyright|bandit|biome|clippy|check\b|cov|pre-commit|rubocop"
    r"|\b(?:tsc|vet|tox|nox|just)\b"
)


@rule(
    "suppression",
    "review",
    "A comment silences a checker. One that names its rule is a note, unless a check may heed it",
    reads_files=True,
)
def suppression(facts: Facts) -> Iterator[Sign]:
    scripts = [*(check.run for check in facts.criteria.checks), *(reach.script for reach in facts.reaches)]
    narrow: Level | None = None if any(map(_MAY_LINT.search, scripts)) else "note"
    return signs(new_hits(facts, partial(_suppressions, narrow), in_sketches=False))


def _suppressions(narrow: Level | None, source: Source) -> Iterator[Hit]:
    requires = (call for call in source.root.all("call") if call[0].text == "require")
    imports = {line for node in (*source.root.all("import"), *requires) for line in node.lines}
    for node in (*source.comments, *source.root.all("attribute_item", "inner_attribute_item")):
        text = node.text.rstrip()
        line = node.lines[0] + 1 if source.is_js else node.lines[0]
        # A package may lack types, follow a change of the path, or be imported to be exported again.
        is_routine = _ON_IMPORT.search(text) or (
            source.path.endswith("__init__.py") and _ON_EXPORT.search(text)
        )
        blanket = _BLANKET.search(text)
        if text[0] in "#/" and (blanket or _NARROW.search(text)) and not (is_routine and line in imports):
            yield Hit(node.lines, "".join(text.split()), "silences a checker", None if blanket else narrow)
