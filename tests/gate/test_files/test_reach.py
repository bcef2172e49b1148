"""Which files judge the work."""

import json

import pytest

from support.repos import make_repo
from twokey.gate.test_files.reach import Reach, reach_of
from twokey.gate.test_files.sections import with_yardstick
from twokey.gate.test_files.source_lists import only_lists_new_source
from twokey.workspace.repo import Repo
from twokey.workspace.tree_files import TreeFiles

FILES = {
    "Makefile": (
        "include rules.mk\nRUN := sh ci/all.sh\n\n.PHONY: all\nall: lint unit\nlint:\n\truff check .\n"
    ),
    "rules.mk": "unit:\n\t@$(RUN)\nrelease:\n\tsh release.sh\n",
    "ci/all.sh": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\npython app.py > out && cmp out golden/out.txt\n',
    "ci/lib.sh": "",
    "release.sh": "",
    "app.py": "",
    "verify.py": "",
    "golden/out.txt": "",
    "web/package.json": json.dumps(
        {"scripts": {"pretest": "node gen.js", "test": "npm run unit", "unit": "mocha -r ./boot.js"}}
    ),
    "web/gen.js": "",
    "web/boot.js": "",
}
MAKE = {"Makefile", "rules.mk"}


@pytest.mark.parametrize(
    ("command", "judges", "runs_code"),
    [
        ("make", {*MAKE, "ci/all.sh", "ci/lib.sh", "golden/out.txt"}, True),
        ("make -j 2 lint", MAKE, False),
        ("cd web && CI=1 npm test", {"web/gen.js", "web/boot.js"}, True),
        ("timeout 5 uv run python -u verify.py 2>&1 | grep -q OK", {"verify.py"}, True),
        ("bash -c './release.sh | tee log'", {"release.sh"}, False),
        ('test "$(python app.py)" = 1', set(), True),
        ("grep -c x app.py; python -m mypy app.py", set(), False),
        ("python -W error verify.py && sh -n release.sh", {"verify.py"}, True),
        ("for each in ci/l*.sh; do sh $each; done", {"ci/lib.sh"}, True),
        ("echo 'unclosed", set(), False),
    ],
)
def test_a_check_is_followed_to_the_files_that_judge(tmp_path, command, judges, runs_code):
    repo = Repo.discover(make_repo(tmp_path / "repo", FILES))
    reach = reach_of(command, TreeFiles(repo, repo.head()))
    assert (reach.judges & set(FILES), reach.runs_code) == (judges, runs_code)


@pytest.mark.parametrize(
    ("path", "old", "work", "yardstick"),
    [
        ("pyproject.toml", '[project]\nname = "{}"\n', "b", '[tool.ruff]\nexclude = ["narrow"]\n'),
        ("pyproject.toml", '[project]\nname = "{}"\n', "b", '[tool.pytest]\naddopts = ["narrow"]\n'),
        ("Cargo.toml", '[package]\nname = "{}"\n', "b", '[[test]]\nname = "narrow"\n'),
        ("lib.rs", 'const A: &str = "{}";\n', "b", '#[cfg(test)]\nmod narrow {\n    fn a() { "}"; }\n}\n'),
    ],
)
def test_only_the_part_of_a_file_that_judges_is_put_back(path, old, work, yardstick):
    reach, before, after = Reach("ruff check"), old.format("a"), old.format(work)
    assert with_yardstick(path, after, before, reach) is None
    restored = with_yardstick(path, after + yardstick, before, reach)
    assert f'"{work}"' in restored and "narrow" not in restored


@pytest.mark.parametrize(
    ("old", "new", "harmless"),
    [
        ("SRC = a.c\nall:\n\tcc $(SRC)\n", "SRC = a.c \\\n  b.c\nall:\n\tcc $(SRC)\n", True),
        ('pythonpath = ["src"]\n', 'pythonpath = [\n  "src",\n  "lib",\n]\n', True),
        ("SRC = a.c\n", "SRC = b.c\n", False),
        ("SRC = a.c\n", "SRC = a.c b.c -DNDEBUG\n", False),
        ("SRC = a.c\nall:\n\tcheck\n", "SRC = a.c b.c\nall:\n\tb.c check\n", False),
        ("RUN = pytest\n", "RUN = quiet.sh pytest\n", False),
        ('norecursedirs = ["src"]\n', 'norecursedirs = ["src", "tests"]\n', False),
    ],
)
def test_config_that_only_lists_the_new_source_beside_the_old_judges_as_before(old, new, harmless):
    base, added = {"a.c", "src/x.py"}, ["b.c", "lib/y.py", "quiet.sh", "tests/test_y.py"]
    assert only_lists_new_source(old, new, base, added) == harmless
