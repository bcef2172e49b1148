"""The snapshots that twokey holds in a repository under `refs/twokey/`: their size, and freeing them."""

from collections.abc import Collection, Iterable

from .repo import Repo

_PREFIX = "refs/twokey/"


def held(repo: Repo) -> dict[str, list[str]]:
    """The objects that are held for each key."""
    found: dict[str, list[str]] = {}
    for ref in repo.objects.text("for-each-ref", "--format=%(refname)", _PREFIX).splitlines():
        key, _, object_id = ref.removeprefix(_PREFIX).partition("/")
        found.setdefault(key, []).append(object_id)
    return found


def size_of(repo: Repo, objects: Iterable[str], staying: Iterable[str]) -> int:
    """The bytes that `objects` take on disk, less what the user's branches or `staying` hold too."""
    return int(_only_theirs(repo, objects, staying, "--disk-usage"))


def free(repo: Repo, refs: Collection[tuple[str, str]], staying: Iterable[str]) -> None:
    """Drops these keys' holds on these objects. What git has packed since goes at a later `git gc`.

    `git prune` would also take the user's own unreachable objects, such as a dropped stash.
    """
    ours = set(_only_theirs(repo, (each for _, each in refs), staying, "--no-object-names").split())
    deletions = "".join(f"delete {_PREFIX}{key}/{object_id}\n" for key, object_id in refs)
    repo.objects.run("update-ref", "--stdin", stdin=deletions.encode())
    unreachable = (line.split()[0] for line in repo.objects.text("prune", "--dry-run").splitlines())
    for object_id in ours.intersection(unreachable):
        (repo.git_dir / "objects" / object_id[:2] / object_id[2:]).unlink(missing_ok=True)


def _only_theirs(repo: Repo, objects: Iterable[str], staying: Iterable[str], output: str) -> str:
    # git leaves out a commit's files only if its tree is named too.
    lines = [*objects, *(f"^{name}{part}" for name in staying for part in ("", "^{tree}"))]
    walk = ("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", output, "--stdin")
    others = ("--not", "--branches", "--tags", "--remotes")
    return repo.objects.run(*walk, *others, stdin="".join(f"{line}\n" for line in lines).encode()).decode()
