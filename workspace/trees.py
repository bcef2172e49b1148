"""Comparing, editing and merging trees, away from any checkout."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from ..domain.change import FileChange
from ..domain.errors import Refusal
from ..domain.text import some
from .git import GitError, fields, name
from .repo import Repo

_PLAIN_DIFF = (
    "core.quotePath=false",
    "core.attributesFile=/dev/null",
    "diff.suppressBlankEmpty=false",
    "diff.indentHeuristic=true",
    "diff.renameLimit=1000",
)
_STATUS: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


class Conflict(Refusal):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"The changes conflict in {some(paths)}.")
        self.paths = tuple(paths)


def _diff(repo: Repo, *args: str) -> bytes:
    git = repo.objects.with_config(*_PLAIN_DIFF).with_env(GIT_LITERAL_PATHSPECS="1")
    return git.run("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", *args)


def changes(repo: Repo, old: str, new: str) -> tuple[FileChange, ...]:
    items = iter(fields(_diff(repo, "-z", "-M", "--raw", "--numstat", old, new)))
    found: list[FileChange] = []
    counts: list[tuple[str, str]] = []
    for item in items:
        if item.startswith(":"):
            old_mode, new_mode, _, _, letter = item[1:].split()
            status = _STATUS.get(letter[0], "modified")
            old_path = next(items) if status == "renamed" else None
            found.append(
                FileChange(
                    path=next(items), status=status, old_path=old_path, old_mode=old_mode, new_mode=new_mode
                )
            )
            continue
        added, removed, path = item.split("\t", 2)
        counts.append((added, removed))
        if not path:
            next(items), next(items)
    return tuple(
        change.but(binary=True) if added == "-" else change.but(added=int(added), removed=int(removed))
        for change, (added, removed) in zip(found, counts, strict=True)
    )


def patch(
    repo: Repo, old: str, new: str, paths: Sequence[str] = (), *, context: int = 3, binary: bool = False
) -> bytes:
    """A unified diff that no git setting alters. With `binary`, `git apply` can take it whole."""
    options = ["--binary"] if binary else []
    return _diff(repo, "-p", "-M", f"-U{context}", *options, old, new, "--", *paths)


def _entries(repo: Repo, old: str, new: str) -> dict[bytes, bytes]:
    """For each path that differs, the `--index-info` line that makes it as in `new`."""
    items = _diff(repo, "-z", "--raw", "--no-renames", old, new).split(b"\0")[:-1]
    lines = {}
    for header, path in zip(items[::2], items[1::2], strict=True):
        _, mode, _, object_id, _ = header.split()
        lines[path] = b"%s %s\t%s\0" % (mode, object_id, path)
    return lines


def _edited(repo: Repo, tree: str, lines: Collection[bytes]) -> str:
    with repo.scratch_index() as git:
        git.run("read-tree", tree)
        # Removals go first, so that a file can take the place of a folder.
        git.run("update-index", "-z", "--index-info", stdin=b"".join(sorted(lines)))
        return git.text("write-tree")


def take_paths(repo: Repo, tree: str, source: str, paths: Collection[str]) -> str:
    """`tree`, with these paths as they are in `source`; a path that is not there is removed."""
    wanted = set(paths)
    return _edited(
        repo, tree, [line for path, line in _entries(repo, tree, source).items() if name(path) in wanted]
    )


def write_files(repo: Repo, tree: str, files: Mapping[str, bytes | None], mode: str = "100644") -> str:
    """`tree`, with these contents; None removes a file."""
    lines = []
    for path, content in files.items():
        if content is None:
            entry = f"0 {'0' * len(tree)}"
        else:
            entry = f"{mode} {repo.objects.text('hash-object', '-w', '--stdin', stdin=content)}"
        lines.append(f"{entry}\t{path}\0".encode())
    return _edited(repo, tree, lines)


def merge(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """The three-way merge of three trees or commits. Raises Conflict."""
    base, ours, theirs = (repo.tree_of(each) for each in (base, ours, theirs))
    if base in (ours, theirs):
        return theirs if base == ours else ours
    # git 2.39 takes no explicit merge base, so give both sides a parent that is one.
    root = repo.scratch_commit(base)
    sides = [repo.scratch_commit(side, root) for side in (ours, theirs)]
    git = repo.objects.with_config("merge.directoryRenames=false", "merge.renames=true")
    ran = git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    if ran.code not in (0, 1) or not ran.out:
        raise GitError(f"git merge-tree failed: {ran.err}. twokey needs git 2.39 or newer.")
    tree, *paths = fields(ran.out)
    if ran.code:
        raise Conflict(list(dict.fromkeys(filter(None, paths))))
    return tree


def combine(repo: Repo, base: str, trees: Sequence[str]) -> str:
    """The changes that several trees make to one base, together. Raises Conflict."""
    if len(trees) == 1:
        return trees[0]
    edits = [_entries(repo, base, tree) for tree in trees]
    paths = [path for edit in edits for path in edit]
    folders = {path[:end] for path in paths for end, byte in enumerate(path) if byte == ord("/")}
    if len(set(paths)) == len(paths) and folders.isdisjoint(paths):
        return _edited(repo, base, [line for edit in edits for line in edit.values()])
    result = base
    for tree in trees:
        result = merge(repo, base, result, tree)
    return result
