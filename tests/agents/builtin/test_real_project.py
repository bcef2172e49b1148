"""A model on loopback plays the change from cachetools 7.3.0 to 7.3.1, as tool calls."""

import hashlib
import subprocess
import sys
import tarfile
from difflib import SequenceMatcher

import pytest

from support.builtin import finish, provider_at
from support.delegations import configure, twokey
from support.model_server import Call, ModelServer, Say
from support.repos import git, make_repo

pytestmark = pytest.mark.install

RELEASES = {
    "7.3.0": "3f63fc208410f0c3a3b37883c4903ecdacd6f0b259134e6d2e82debd5b2e01de",
    "7.3.1": "32e20b38b9cb7ff8d9fa7692e2f8969be3010083e6e7eac54226d51a91425d15",
}
SOURCE = "src/cachetools/__init__.py"
CHECK = "PYTHONPATH=src python -m pytest"
GOAL = "Copies of a cache share no state, and a large LFUCache can be pickled. Release it as 7.3.1."


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """The files of each release. As a session fixture, it still sees the user's settings for pip."""
    folder = tmp_path_factory.mktemp("cachetools")
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary=cachetools"]
    for version, digest in RELEASES.items():
        subprocess.run([*download, f"cachetools=={version}"], cwd=folder, check=True)
        assert hashlib.sha256((folder / f"cachetools-{version}.tar.gz").read_bytes()).hexdigest() == digest
    return [files_in(folder / f"cachetools-{version}.tar.gz") for version in RELEASES]


def files_in(path):
    with tarfile.open(path) as archive:
        members = [each for each in archive if each.isfile() and "PKG-INFO" not in each.name]
        return {each.name.partition("/")[2]: archive.extractfile(each).read().decode() for each in members}


def edits(path, before, after):
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for hunk in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(8):
        first, last = hunk[0], hunk[-1]
        texts = {"old": "".join(old[first[1] : last[2]]), "new": "".join(new[first[3] : last[4]])}
        yield Call("edit", {"path": path, **texts})


def play(home, before, after):
    changed = [path for path in after if after[path] != before[path]]
    steps = [
        Call("search", {"pattern": "class LFUCache", "path": "src"}),
        Call("read", {"path": SOURCE}),
        *(Say(calls=list(edits(path, before[path], after[path]))) for path in changed),
        Call("shell", {"command": f"{CHECK} -q"}),
        finish(summary="Added __copy__, and flattened LFUCache's links for pickling.", files=changed),
    ]
    with ModelServer(*steps) as server:
        configure(home, providers={"api": provider_at(server.url)})
        ran = twokey("run", GOAL, "--check", CHECK, "--attempts", 1, "--json")
    assert not any(text.startswith("Error:") for text in server.requests[-1].results)
    return ran


@pytest.fixture
def project(releases, tmp_path, monkeypatch):
    root = make_repo(tmp_path / "cachetools", releases[0] | {".gitignore": "__pycache__/\n"})
    monkeypatch.chdir(root)
    return root


def test_the_real_change_is_verified_and_committed(releases, project, home):
    ran = play(home, *releases)
    assert (ran.code, ran.json["verdict"]) == (0, "verified"), ran.out
    assert twokey("accept", "last", "--yes").code == 0
    assert {path: (project / path).read_text() for path in releases[1]} == releases[1]
    assert git(project, "rev-parse", "HEAD^{tree}") == ran.json["tree"]
    assert "Implemented-by: api/openai/gpt-4.1" in git(project, "log", "-1", "--format=%B")
    assert git(project, "status", "--porcelain") == ""


def test_a_wrong_change_is_rejected(releases, project, home):
    before, after = releases
    wrong = after[SOURCE].replace("def __setstate__(", "def _setstate(", 1)
    ran = play(home, before, after | {SOURCE: wrong})
    (lane,) = ran.json["lanes"]
    assert (ran.code, lane["verdict"]) == (1, "rejected")
    assert "check_failed" in [finding["kind"] for finding in lane["findings"]]
    assert twokey("accept", "last", "--yes").code == 1
    assert git(project, "rev-list", "--count", "HEAD") == "1"
