import pytest

from support.repos import commit, make_repo
from twokey.gate.syntax.change import LARGEST_FILE, read_change
from twokey.workspace.repo import Repo
from twokey.workspace.trees import changes

LONG = "".join(f"x{number} = {number}\n" for number in range(20))
BASE = {"a.py": "def f():\n    return 1\n", "long.py": LONG, "README.md": "Hi\n", "requirements.txt": "a\n"}


@pytest.fixture
def changed(tmp_path):
    def read(files):
        make_repo(tmp_path / "r", BASE)
        commit(tmp_path / "r", files)
        repo = Repo.discover(tmp_path / "r")
        return read_change(repo, "HEAD~", "HEAD", changes(repo, "HEAD~", "HEAD"))

    return read


def test_each_file_has_both_versions_and_the_lines_that_differ(changed):
    moved = {"long.py": None, "moved é.py": LONG.replace("x3 = 3\n", "y = 3\nz = 4\n")}
    change = changed(
        {**moved, "a.py": None, "b.go": "package b\n\nvar x = 1", "big": "x" * (LARGEST_FILE + 1)}
    )
    lines = {path: (sorted(file.removed), sorted(file.added)) for path, file in change.files.items()}
    assert lines == {"moved é.py": ([4], [4, 5]), "a.py": ([1, 2], []), "b.go": ([], [1, 2, 3])}
    assert change.files["a.py"].old.root.all("function")[0]["name"].code == "f"
    assert change.files["b.go"].new.root.all("assignment")[0].code == "x=1"
    assert [file.path for file in change.unread] == ["big"]


@pytest.mark.parametrize(
    ("files", "same"),
    [
        (
            {"a.py": 'def f():\n    """One."""\n    return (1)\n', "README.md": "Ho\n", "docs/a.png": "\0"},
            True,
        ),
        ({"a.py": "def f():\n    return 2\n", "README.md": "Ho\n"}, False),
        ({"requirements.txt": "b\n"}, False),
        ({"long.py": None, "other.py": LONG}, False),
        ({"long.py": None, "long.md": LONG}, False),
        ({"data.bin": "\0"}, False),
    ],
)
def test_only_comments_layout_and_docs_keep_the_behaviour(changed, files, same):
    assert changed(files).same_behaviour is same
