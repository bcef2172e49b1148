"""Moving commits and trees between repositories that share no disk, as git bundles."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from .git import Git, GitError
from .repo import Repo

_TIPS = "refs/twokey/bundled"
_MOST_TIPS = 200


def mirror(folder: Path, like: str) -> Repo:
    """A repository that only receives bundles, in the hash format of the commit `like`."""
    if not (folder / ".git" / "HEAD").exists():
        Git(folder).run(
            "init", "--quiet", "--template=", f"--object-format={'sha256' if len(like) == 64 else 'sha1'}"
        )
    return Repo(folder, folder / ".git")


def held(repo: Repo, commits: Sequence[str]) -> list[str]:
    """Those of the commits that the repository has."""
    answers = repo.objects.text(
        "cat-file", "--batch-check", stdin="".join(f"{c}\n" for c in commits).encode()
    )
    return [line.split()[0] for line in answers.splitlines() if line.split()[1] == "commit"]


def tips(repo: Repo) -> list[str]:
    """The newest commits that have arrived. What they lead to need not be sent again."""
    options = ("--format=%(objectname)", "--sort=-committerdate", f"--count={_MOST_TIPS}")
    return repo.objects.text("for-each-ref", *options, _TIPS).split()


def pack(repo: Repo, key: str, commits: Sequence[str], known: Sequence[str]) -> bytes:
    """A bundle of these commits, less what the commits in `known` lead to."""
    for commit in commits:
        repo.keep(key, commit)
    wanted = [f"refs/twokey/{key}/{commit}" for commit in commits] + [
        f"^{commit}" for commit in held(repo, known)
    ]
    return repo.objects.run("bundle", "create", "--quiet", "-", *wanted)


def unpack(repo: Repo, bundle: bytes) -> list[str]:
    """The bundle's commits, now in the repository. git hashes every object as it takes it in."""
    with tempfile.TemporaryDirectory(prefix="twokey-") as folder:
        path = Path(folder, "bundle")
        path.write_bytes(bundle)
        return [line.split()[0] for line in repo.objects.text("bundle", "unbundle", str(path)).splitlines()]


def receive(repo: Repo, bundle: bytes, shallow: bytes) -> None:
    if shallow:
        with (repo.git_dir / "shallow").open("ab") as file:
            file.write(shallow)
    for commit in unpack(repo, bundle):
        repo.objects.run("update-ref", f"{_TIPS}/{commit}", commit)


def pack_tree(repo: Repo, key: str, tree: str, base: str) -> bytes:
    return pack(repo, key, [repo.scratch_commit(tree, base)], [base])


def unpack_tree(repo: Repo, bundle: bytes, tree: str, base: str) -> None:
    """Take in a tree, and make sure that it is whole and is the one that was named."""
    commits = unpack(repo, bundle)
    if [repo.tree_of(commit) for commit in commits] != [tree]:
        raise GitError(f"What arrived is not the tree {tree} that was judged.")
    repo.objects.run("rev-list", "--quiet", "--objects", commits[0], f"^{base}")
