"""The user's commits and branches: making one as they would, and moving a branch without a race."""

from ..domain.errors import Refusal
from .git import fields
from .repo import Repo


def ref_of(branch: str | None) -> str:
    return "HEAD" if branch is None else f"refs/heads/{branch}"


def tip_of(repo: Repo, branch: str | None) -> str | None:
    return repo.find_commit(ref_of(branch))


def is_branch_name(repo: Repo, branch: str) -> bool:
    if branch.startswith("-") or branch in ("HEAD", "@") or "\0" in branch:
        return False
    return repo.objects.maybe("check-ref-format", ref_of(branch)) is not None


def recent_subjects(repo: Repo, commit: str, most: int = 50) -> list[str]:
    options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", f"-{most}", "--format=%s")
    return fields(repo.objects.attempt("log", *options, commit, "--").out)


def make_commit(repo: Repo, tree: str, parent: str, message: str) -> str:
    """A commit by the user, signed if theirs are. It is on no branch yet."""
    git = repo.objects.with_config("i18n.commitEncoding=UTF-8")
    signing = ["-S"] if git.maybe("config", "--type=bool", "commit.gpgSign") == "true" else []
    ran = git.attempt("commit-tree", *signing, "-p", parent, tree, stdin=message.encode())
    if ran.code:
        what = "sign" if signing and "user.email" not in ran.err else "make"
        raise Refusal(
            f"git could not {what} the commit. The work is kept; fix this and try again.\n{ran.err}"
        )
    return ran.out.decode().strip()


def move_branch(repo: Repo, branch: str | None, commit: str, *, expected: str | None, subject: str) -> bool:
    """Compare and swap; `expected` is None for a new branch. False if the branch is elsewhere by now."""
    options = ["--no-deref"] if branch is None else []
    ran = repo.objects.as_user().attempt(
        "update-ref", *options, "-m", f"commit (twokey): {subject}", ref_of(branch), commit, expected or ""
    )
    if ran.code and tip_of(repo, branch) == expected:
        raise Refusal(f"git could not move {branch or 'HEAD'}. The work is kept.\n{ran.err}")
    return not ran.code
