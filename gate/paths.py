"""What a file is for, as far as its path tells."""

import re
from pathlib import PurePosixPath

_TEST_FOLDERS = re.compile(
    r"tests?|specs?|e2e|__(tests?|specs?|snapshots|mocks|fixtures|goldens?)__|goldens?"
    r"|test[-_]?(data|suite|cases|fixtures|files|helpers|support|utils)"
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
