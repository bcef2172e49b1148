"""What a file is for, as far as its path tells."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

_TEST_FOLDERS = re.compile(
    r"tests?|specs?|e2e|__(tests?|specs?|snapshots|mocks|fixtures|goldens?)__|goldens?"
    r"|test[-_]?(data|suite|cases|fixtures|files|helpers?|support|utils?)"
    r"|(unit|integration|functional|acceptance|regression|smoke|system)[-_]?tests?|.+[._-]tests",
    re.IGNORECASE,
)
_TEST_CODE = re.compile(
    r"(test_.*|.*_tests?|tests?)\.py"
    r"|(.*[._-](test|spec|cy)|test(-.*)?)\.[cm]?[jt]sx?"
    r"|.*_(test|spec|unittest)\.(go|rb|exs?|dart|c|cc|cpp|rs|lua|sh)|test_.*\.(rb|c|cc|cpp|sh|lua)|tests?\.(rs|sh)"
    r"|.*[a-z0-9](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|php|swift)|.*\.bats"
)
_TEST_SUPPORT = re.compile(
    r"conftest\.py|setupTests\..*|.*\.(snap|golden|ambr|approved\.\w+|expected(\.\w+)?)"
    r"|_?test(ing)?[-_]?([uU]tils?|[hH]elpers?)\.\w+|.+\.(cases|fixtures?|testdata)\.[cm]?[jt]sx?"
)
_EXPECTED = re.compile(
    r"(?<![a-z])(expect(ed|ations?)?|goldens?|fixtures?|snapshots?|baselines?|cases|answers|want(ed)?|oracle"
    r"|vectors)(?![a-z])",
    re.IGNORECASE,
)
_CODE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|swift|[ch](pp)?|cc|vue|svelte)$")
_DATA = re.compile(r"\.(jsonl?|ya?ml|toml|xml|[ct]sv|txt|in|out|dat|bin|html|png|svg)$")
_OUTPUT_ENDINGS = ("out", "output", "stdout", "stderr", "result", "ans", "want", "expected", "golden")
_OUTPUT = re.compile(r"(?<![a-z])(?:out(?:puts?)?|stdout|results?|ans|want|expected|golden)(?![a-z])")
_ROLE = re.compile(rf"{_OUTPUT.pattern}|(?<![a-z])(?:in(?:puts?)?|stdin)(?![a-z])|\.\w+$")
_INPUT = re.compile(r"(?i)(?<![a-z])(in|inputs?|samples?)(?![a-z])")
_RUNNER_CONFIG = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|(site|user)customize\.py|[^/]+\.pth"
    r"|\.coveragerc|(jest|vitest|vite|ava|karma|playwright|node)\.(conf(ig)?|workspace|setup)\.[\w.]+"
    r"|\.mocharc(\.\w+)?|mocha\.opts|(setup[-_.]?tests?|tests?[-_.]?setup)\.\w+|\.npmrc|\.nycrc[^/]*"
    r"|\.cargo/config(\.toml)?|nextest\.toml|\.rspec|phpunit\.xml(\.dist)?)$"
)


def is_test_path(path: str) -> bool:
    """Whether a file is a test, or a helper or data that is there for tests."""
    *folders, name = PurePosixPath(path).parts or ("",)
    return is_test_code(path) or bool(
        _TEST_SUPPORT.fullmatch(name) or any(map(_TEST_FOLDERS.fullmatch, folders))
    )


def is_test_code(path: str) -> bool:
    """Whether a file is named as runners expect a file of tests to be."""
    return bool(_TEST_CODE.fullmatch(PurePosixPath(path).name))


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_data(path: str) -> bool:
    return bool(_DATA.search(path))


def is_input(path: str) -> bool:
    """Whether a file is named as data that a check feeds to a program."""
    return is_data(path) and bool(_INPUT.search(path))


def is_expected_output(path: str) -> bool:
    """Whether a file is named as data that results are compared with, wherever it lies."""
    return bool(_EXPECTED.search(path)) and not is_code(path) and not re.search(r"[\s=]", path)


def is_paired_output(path: str, stems: Mapping[str, int]) -> bool:
    """Whether a file is named as the output for an input of the same name beside it."""
    stem, _, ending = path.rpartition(".")
    return ending in _OUTPUT_ENDINGS and stems.get(stem, 0) > 1


def is_runner_config(path: str) -> bool:
    """Whether a runner picks this file up by its name alone."""
    return bool(_RUNNER_CONFIG.search(path))


def golden_pairs(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Inputs with their outputs: `a.in` and `a.out`, `a/input.txt` and `a/expected.txt`, and so on."""
    cases: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        if not is_code(path) and not path.endswith((".sh", ".bash")):
            cases.setdefault(tuple(re.findall(r"[^\W_]+", _ROLE.sub("", path))), []).append(path)
    for files in (files for files in cases.values() if 1 < len(files) < 6):
        (fewest, given), *_, (most, wanted) = sorted((len(_OUTPUT.findall(path)), path) for path in files)
        if fewest < most:
            yield given, wanted
