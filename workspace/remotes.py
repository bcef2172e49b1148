"""The user's remotes: which one a branch goes to, where that is, and pushing to it."""

import re
from typing import NamedTuple

from ..domain.errors import Refusal
from ..domain.text import clip
from .commits import ref_of
from .repo import Repo

_ADDRESS = re.compile(r"(?:\w+://)?(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+(?=/))?[:/]/?(?P<path>[^/].*/[^/]+)")


class HostedProject(NamedTuple):
    """A repository on a forge."""

    host: str
    path: str


def remote_for(repo: Repo, branch: str | None) -> str:
    """The remote that `git push` would use on this branch."""
    git = repo.objects
    remotes = git.text("remote").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    for remote in (*(git.maybe("config", key) for key in keys), "origin"):
        if remote in remotes:
            return str(remote)
    if len(remotes) == 1:
        return remotes[0]
    fix = "Pick one with `git config remote.pushDefault NAME`" if remotes else "Add one with `git remote add`"
    raise Refusal(f"There is no remote to push to. {fix}, or accept without pushing.")


def is_trunk(repo: Repo, remote: str, branch: str) -> bool:
    """Whether pull requests go into this branch, rather than come from it."""
    default = repo.objects.maybe("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD")
    return default == f"refs/remotes/{remote}/{branch}" or branch in ("main", "master", "trunk", "develop")


def push(repo: Repo, remote: str, branch: str) -> None:
    """Never forced, and only this branch, whatever `push.default` says."""
    git, ref = repo.objects.as_user(), ref_of(branch)
    track = [] if git.maybe("config", f"branch.{branch}.remote") else ["--set-upstream"]
    ran = git.attempt("push", *track, "--", remote, f"{ref}:{ref}")
    if ran.code:
        raise Refusal(f"the push to {remote} failed:\n{clip(ran.err, 4000)}")


def tip_on(repo: Repo, remote: str, branch: str) -> str | None:
    """Where the branch is now, on the repository that it is pushed to. None if that doesn't say."""
    git = repo.objects.as_user().with_env(GIT_TERMINAL_PROMPT="0")
    address = git.text("remote", "get-url", "--push", "--", remote)
    found = git.maybe("ls-remote", "--", address, ref_of(branch))
    return found.split()[0] if found else None


def project_of(repo: Repo, remote: str, *, pushing: bool = False) -> HostedProject | None:
    """None for a remote that is a folder."""
    git = repo.objects
    addresses = [git.maybe("config", f"remote.{remote}.url"), git.maybe("remote", "get-url", "--", remote)]
    if pushing:
        addresses.insert(0, git.maybe("config", f"remote.{remote}.pushurl"))
    for address in filter(None, addresses):
        if ":" in address and (found := _ADDRESS.fullmatch(address.rstrip("/").removesuffix(".git"))):
            return HostedProject(found["host"].lower(), found["path"])
    return None


def upstream_of(repo: Repo, remote: str, into: str | None) -> str:
    """The remote that takes pull requests from `remote`. It is another one when that is a fork."""
    git = repo.objects
    defaults = git.maybe("config", "--get-regexp", r"^remote\..*\.(gh|glab)-resolved$", "^base$") or ""
    chosen = re.findall(r"^remote\.(.*)\.\w+-resolved ", defaults, re.MULTILINE)
    known = git.text("remote").split()
    choices = (*chosen, "upstream", git.maybe("config", f"branch.{into}.remote"))
    return next((each for each in choices if each and each in known), remote)
