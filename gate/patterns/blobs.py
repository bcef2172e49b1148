"""Reading many files of a tree with two git calls."""

from collections.abc import Collection

from ...workspace.git import fields
from ...workspace.repo import Repo
from .source import Source

LARGEST_FILE = 1_000_000
MOST_BYTES = 30_000_000
_MOST_NAMED = 100


def read_sources(repo: Repo, tree: str, paths: Collection[str]) -> dict[str, Source]:
    """Those of `paths` that are in the tree and within the limits, earlier ones first."""
    if not paths:
        return {}
    blobs = {}
    # A name with a backslash may hold an escaped byte, which git wouldn't find.
    few = list(paths) if len(paths) <= _MOST_NAMED and "\\" not in "".join(paths) else []
    git = repo.objects.with_env(GIT_LITERAL_PATHSPECS="1")
    for entry in fields(git.run("ls-tree", "-r", "-z", "-l", "--full-tree", tree, "--", *few)):
        header, _, path = entry.partition("\t")
        _, kind, object_id, length = header.split()
        if kind == "blob" and length.isdigit() and int(length) <= LARGEST_FILE:
            blobs[path] = (object_id, int(length))
    wanted, total = [], 0
    for path in filter(blobs.__contains__, paths):
        if (total := total + blobs[path][1]) <= MOST_BYTES:
            wanted.append(path)
    batch = repo.objects.run(
        "cat-file", "--batch", stdin="".join(f"{blobs[p][0]}\n" for p in wanted).encode()
    )
    sources, end = {}, -1
    for path in wanted:
        start = batch.index(b"\n", end + 1) + 1
        end = start + blobs[path][1]
        sources[path] = Source(path, batch[start:end].decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    return sources
