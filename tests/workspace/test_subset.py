import os
import random

import pytest

from support.repos import commit, git, make_repo, write
from twokey.domain.errors import Refusal
from twokey.domain.hunks import parse
from twokey.workspace import trees
from twokey.workspace.repo import Repo
from twokey.workspace.subset import file_patches, subset

LONG = b"".join(b"line %d\n" % number for number in range(40))
TWICE = LONG.replace(b"line 3\n", b"three\n").replace(b"line 30\n", b"thirty\n")
FIRST_ONLY = LONG.replace(b"line 3\n", b"three\n")


@pytest.fixture
def change(tmp_path):
    def make(before, after, also=lambda root: None):
        root = make_repo(tmp_path / "repo", before)
        base = git(root, "rev-parse", "HEAD")
        write(root, {path: None for path, content in after.items() if content is None})
        write(root, {path: content for path, content in after.items() if content is not None})
        also(root)
        return Repo.discover(root), base, commit(root, {})

    return make


def edited_file(rng):
    """Old and new content, and a function that gives the content without some of the edits."""
    ending = rng.choice([b"\n", b"\r\n"])
    odd = [b"", b"\xe9t\xe9", "żółć".encode(), b"a\rb", b"\x0c", b"@@ -1 +1 @@", b"diff --git a b", b"\\ No"]

    def lines(tag, number):
        return b"".join(rng.choice(odd) + b" %s%d" % (tag, n) + ending for n in range(number))

    edits = []
    for place in range(rng.randint(2, 5)):
        old, new = rng.choice([(0, 2), (2, 0), (1, 1), (3, 1)])
        lead = lines(b"same%d." % place, 8 if place else rng.randint(0, 4))
        edits.append([lead, lines(b"old%d." % place, old), lines(b"new%d." % place, new)])
    for side in (1, 2):
        if rng.random() < 0.5:
            edits[-1][side] = edits[-1][side].removesuffix(ending)
    return len(edits), lambda out: b"".join(
        lead + (old if number in out else new) for number, (lead, old, new) in enumerate(edits)
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_choice_of_hunks_gives_exactly_those_bytes(change, seed):
    rng = random.Random(seed)
    files = {f"file{number}.txt": edited_file(rng) for number in range(20)}
    repo, base, tree = change(
        {path: content(range(edits)) for path, (edits, content) in files.items()},
        {path: content(()) for path, (_, content) in files.items()},
    )
    left_out = {path: rng.sample(range(edits), rng.randint(1, edits)) for path, (edits, _) in files.items()}
    part = subset(repo, base, tree, left_out)
    for path, (_, content) in files.items():
        assert repo.read(part, path) == content(left_out[path]), path


def test_leaving_out_every_kind_of_file_gives_the_base(change):
    def also(root):
        (root / "run.sh").chmod(0o755)
        (root / "link").symlink_to("run.sh")

    repo, base, tree = change(
        {"old.txt": LONG, "run.sh": "true\n", "logo.png": b"\0\1", "gone": "x\n", "link": "file\n"},
        {"old.txt": None, "new.txt": TWICE, "logo.png": b"\0\2", "gone": None, "link": None, "fresh": ""},
        also,
    )
    paths = [file.path for file in trees.changes(repo, base, tree)]
    assert len(paths) == 6
    assert subset(repo, base, tree, dict.fromkeys(paths)) == repo.tree_of(base)
    for path in paths:
        part = subset(repo, base, tree, {path: None})
        assert {file.path for file in trees.changes(repo, base, part)} == set(paths) - {path}


def test_a_renamed_file_taken_in_part_keeps_its_new_name_and_mode(change):
    repo, base, tree = change({"a": LONG}, {"a": None, "b": TWICE}, lambda root: (root / "b").chmod(0o755))
    part = subset(repo, base, tree, {"b": [1]})
    assert repo.read(part, "b") == FIRST_ONLY
    assert [(f.old_path, f.new_mode) for f in trees.changes(repo, base, part)] == [("a", "100755")]


def test_odd_names_are_real_names(change):
    names = ["a b/c d", 'q"uote', "new\nline", "[id]*.tsx", "żółć", "back\\slash", "tab\t", ":(top)x"]
    if os.uname().sysname == "Linux":
        names.append(os.fsdecode(b"latin\xe9"))
    repo, base, tree = change(dict.fromkeys(names, LONG), dict.fromkeys(names, TWICE))
    files = trees.changes(repo, base, tree)
    assert all(file_patches(repo, base, tree, [file])[file.path].hunk_count == 2 for file in files)
    part = subset(repo, base, tree, {file.path: [1] for file in files})
    assert [repo.read(part, name) for name in names] == [FIRST_ONLY] * len(names)


def test_line_ending_settings_do_not_touch_the_bytes(change):
    old, new = LONG.replace(b"\n", b"\r\n"), TWICE.replace(b"\n", b"\r\n")
    repo, base, tree = change({"a": old}, {"a": new})
    git(repo.root, "config", "core.autocrlf", "true")
    git(repo.root, "config", "diff.interHunkContext", "50")
    git(repo.root, "config", "diff.noprefix", "true")
    assert repo.read(subset(repo, base, tree, {"a": [1]}), "a") == FIRST_ONLY.replace(b"\n", b"\r\n")


def test_a_name_that_would_be_file_and_folder_is_refused(change):
    repo, base, tree = change({"a": "file\n"}, {"a": None, "a/b": "other\n"})
    with pytest.raises(Refusal, match="a would be a file and the folder of a/b"):
        subset(repo, base, tree, {"a": None})


@pytest.mark.parametrize("left_out", [{"new": [0]}, {"a": [7]}, {"absent": None}])
def test_an_impossible_pick_is_refused(change, left_out):
    repo, base, tree = change({"a": LONG}, {"a": TWICE, "new": "x\n"})
    with pytest.raises(Refusal, match=next(iter(left_out))):
        subset(repo, base, tree, left_out)


def test_every_line_of_a_patch_knows_its_numbers(change):
    rng = random.Random(7)
    files = {f"file{number}": edited_file(rng) for number in range(20)}
    old = {path: content(range(edits)) for path, (edits, content) in files.items()}
    new = {path: content(()) for path, (_, content) in files.items()}
    repo, base, tree = change(old, new)
    for short in parse(trees.patch(repo, base, tree)):
        before, after = old[short.path].split(b"\n"), new[short.path].split(b"\n")
        whole = short.whole(new[short.path])
        for patch in (short, whole):
            for index, (kind, line) in enumerate(zip(patch.kinds, patch.lines, strict=True)):
                left, right = patch.numbers(index)
                if kind in " -":
                    assert before[left - 1] == line[1:]
                if kind in " +":
                    assert after[right - 1] == line[1:]
                    assert patch.index_of(right) == index
            assert {*patch.sides[0], *patch.sides[1]} - {-1} == set(range(len(patch.lines)))
        assert whole.kinds.count(" ") + whole.kinds.count("+") == len(after) - (after[-1] == b"")
        assert whole.hunk_count == short.hunk_count
