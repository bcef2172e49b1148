"""Comparing, editing and merging trees, away from any checkout."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from ..domain.change import FileChange
from ..domain.errors import Refusal
from ..domain.text import some
from .git import GitError, argument, fields, name, raw_name
from .repo import Repo

_PLAIN_DIFF = (
    "core.quotePath=false",
    "core.attributesFile=/dev/null",
    "diff.suppressBlankEmpty=false",
    "diff.indentHeuristic=true",
    "diff.renameLimit=1000",
    "core.abbrev=12",
    "core.bigFileThreshold=512m",
)
_STATUS: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}
MARKER_LABELS = ("the new base", "this change")


class Conflict(Refusal):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"The changes conflict in {some(paths)}.")
        self.paths = tuple(paths)


def _diff(repo: Repo, *args: str, stdin: bytes = b"") -> bytes:
    git = repo.objects.with_config(*_PLAIN_DIFF).with_env(GIT_LITERAL_PATHSPECS="1")
    return git.run(
        "diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", *args, stdin=stdin
    )


def changes(repo: Repo, old: str, new: str) -> tuple[FileChange, ...]:
    items = iter(fields(_diff(repo, "-z", "-M", "--raw", "--numstat", old, new)))
    found: list[tuple[FileChange, list[str]]] = []
    counts: list[tuple[str, str]] = []
    for item in items:
        if item.startswith(":"):
            old_mode, new_mode, old_id, new_id, letter = item[1:].split()
            status = _STATUS.get(letter[0], "modified")
            old_path = next(items) if status == "renamed" else None
            change = FileChange(
                path=next(items), status=status, old_path=old_path, old_mode=old_mode, new_mode=new_mode
            )
            sides = ((old_mode, old_id), (new_mode, new_id))
            found.append((change, [id for mode, id in sides if mode.startswith("10")]))
            continue
        added, removed, path = item.split("\t", 2)
        counts.append((added, removed))
        if not path:
            next(items), next(items)
    sizes = _sizes(repo, [id for _, ids in found for id in ids])
    sized = (change.but(size=max((sizes[id] for id in ids), default=0)) for change, ids in found)
    return tuple(
        change.but(binary=True) if added == "-" else change.but(added=int(added), removed=int(removed))
        for change, (added, removed) in zip(sized, counts, strict=True)
    )


def _sizes(repo: Repo, blobs: Sequence[str]) -> dict[str, int]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    lines = repo.objects.text("cat-file", "--batch-check=%(objectsize)", stdin=asked) if blobs else ""
    return {
        id: int(size) if size.isdigit() else 0 for id, size in zip(blobs, lines.splitlines(), strict=True)
    }


def patch(
    repo: Repo,
    old: str,
    new: str,
    paths: Sequence[str] = (),
    *,
    context: int = 3,
    form: Literal["plain", "binary", "textconv"] = "plain",
) -> bytes:
    """A unified diff that no git setting alters.

    `git apply` can take the `binary` form whole. `textconv` shows files through the user's own converters.
    """
    options = [] if form == "plain" else [f"--{form}"]
    return _diff(repo, "-p", "-M", f"-U{context}", *options, old, new, "--", *map(argument, paths))


class Edit(NamedTuple):
    """One path in two trees. Each side is `MODE ID`, or None where the path is missing."""

    path: bytes
    old: bytes | None
    new: bytes | None


def edits(repo: Repo, old: str, new: str) -> list[Edit]:
    return _read_edits(_diff(repo, "-z", "--raw", "--no-renames", old, new))


def _read_edits(raw: bytes) -> list[Edit]:
    items, found = raw.split(b"\0")[:-1], []
    for header, path in zip(items[::2], items[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header.rpartition(b":")[2].split()
        found.append(Edit(path, _side(old_mode, old_id), _side(new_mode, new_id)))
    return found


def _side(mode: bytes, object_id: bytes) -> bytes | None:
    return b"%s %s" % (mode, object_id) if int(mode) else None


def index_info(entries: Mapping[bytes, bytes | None], id_length: int) -> bytes:
    """The input of `update-index -z --index-info`."""
    gone = b"0 " + b"0" * id_length
    # Removals sort first, so that a file can take the place of a folder.
    return b"".join(sorted(b"%s\t%s\0" % (entry or gone, path) for path, entry in entries.items()))


def edited(repo: Repo, tree: str, entries: Mapping[bytes, bytes | None]) -> str:
    """`tree`, with these entries; None removes a path."""
    with repo.scratch_index() as git:
        git.run("read-tree", tree)
        git.run("update-index", "-z", "--index-info", stdin=index_info(entries, len(tree)))
        return git.text("write-tree")


def take_paths(repo: Repo, tree: str, source: str, paths: Collection[str]) -> str:
    """`tree`, with these paths as they are in `source`; a path that is not there is removed."""
    wanted = set(paths)
    return edited(repo, tree, {e.path: e.new for e in edits(repo, tree, source) if name(e.path) in wanted})


def write_files(repo: Repo, tree: str, files: Mapping[str, bytes | None], mode: str = "100644") -> str:
    """`tree`, with these contents; None removes a file."""

    def entry(content: bytes) -> bytes:
        return f"{mode} {repo.objects.text('hash-object', '-w', '--stdin', stdin=content)}".encode()

    entries = {raw_name(path): None if data is None else entry(data) for path, data in files.items()}
    return edited(repo, tree, entries)


def same_change(repo: Repo, one: tuple[str, str], other: tuple[str, str]) -> bool:
    """Whether two pairs of trees differ by the same lines, wherever in their files those are."""

    def essence(old: str, new: str) -> list[bytes]:
        lines = _diff(repo, "-p", "-U0", "--no-renames", "--binary", old, new).split(b"\n")
        return [line for line in lines if not line.startswith((b"@@", b"index "))]

    return essence(*one) == essence(*other)


def merge(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """The three-way merge of three trees or commits. Raises Conflict."""
    tree, conflicts, _ = _merge(repo, base, ours, theirs)
    if conflicts:
        raise Conflict(conflicts)
    return tree


def merge_with_markers(repo: Repo, base: str, branch: str, change: str) -> tuple[str, tuple[str, ...]]:
    """The merged tree, and the files that conflict. Those of them that are text hold git's markers."""
    tree, conflicts, sides = _merge(repo, base, branch, change)
    labelled: dict[bytes, bytes | None] = {}
    for edit in edits(repo, branch, tree) if conflicts else ():
        if edit.new and edit.new.startswith(b"10") and name(edit.path) in conflicts:
            content = repo.read(tree, name(edit.path)) or b""
            for side, label in zip(sides, MARKER_LABELS, strict=True):
                content = content.replace(side.encode(), label.encode())
            blob = repo.objects.run("hash-object", "-w", "--stdin", stdin=content).strip()
            labelled[edit.path] = edit.new.split()[0] + b" " + blob
    return edited(repo, tree, labelled) if labelled else tree, conflicts


def _merge(repo: Repo, base: str, ours: str, theirs: str) -> tuple[str, tuple[str, ...], list[str]]:
    """The tree, the paths that conflict, and the names by which the markers call the two sides."""
    base, ours, theirs = (repo.tree_of(each) for each in (base, ours, theirs))
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours, (), []
    # git 2.39 takes no explicit merge base, so give both sides a parent that is one.
    root = repo.scratch_commit(base)
    sides = [repo.scratch_commit(side, root) for side in (ours, theirs)]
    settings = ("merge.directoryRenames=false", "merge.renames=true", "merge.conflictStyle=merge")
    ran = repo.objects.with_config(*settings).attempt(
        "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides
    )
    if ran.code not in (0, 1) or not ran.out:
        raise GitError(f"git merge-tree failed: {ran.err}. twokey needs git 2.39 or newer.")
    tree, *paths = fields(ran.out)
    conflicts = tuple(dict.fromkeys(filter(None, paths)))
    return tree, (conflicts or (".",)) if ran.code else (), sides


def combine(repo: Repo, base: str, trees: Sequence[str]) -> str:
    """The changes that several trees (not commits) make to one base, together. Raises Conflict."""
    if len(trees) == 1:
        return trees[0]
    pairs = "".join(f"{repo.tree_of(base)} {tree}\n" for tree in trees).encode()
    every = _read_edits(_diff(repo, "-z", "--raw", "--no-renames", "--stdin", stdin=pairs))
    paths = [edit.path for edit in every]
    folders = {path[:end] for path in paths for end, byte in enumerate(path) if byte == ord("/")}
    if len(set(paths)) == len(paths) and folders.isdisjoint(paths):
        return edited(repo, base, {edit.path: edit.new for edit in every})
    result = base
    for tree in trees:
        result = merge(repo, base, result, tree)
    return result
