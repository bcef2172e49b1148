"""Pushing a branch, and opening a pull request for it through `gh` or `glab`."""

import re
import shutil
import subprocess

from ..domain.errors import Refusal
from ..domain.text import clip
from .commits import ref_of
from .repo import Repo

_FORGE_TIMEOUT_S = 120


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


def forge_for(repo: Repo, remote: str) -> str:
    """The program that opens pull requests on this remote."""
    url = (repo.objects.maybe("config", f"remote.{remote}.url") or "").lower()
    host = re.split(r"[:/]", url.split("://")[-1].split("@")[-1])[0]
    programs = ["glab"] if "gitlab" in host else ["gh"] if "github" in host else ["gh", "glab"]
    if found := next(filter(shutil.which, programs), None):
        return found
    raise Refusal(f"A pull request needs {' or '.join(programs)} on PATH. Install it, or use --push alone.")


def open_pull_request(repo: Repo, forge: str, branch: str, into: str | None, message: str) -> str | None:
    """Its address, if the program printed one. `into` is None for the remote's default branch."""
    title, _, body = message.partition("\n")
    if forge == "gh":
        command = ["gh", "pr", "create", f"--head={branch}", f"--body={body.strip()}"]
        command += [f"--base={into}"] if into else []
    else:
        command = [
            "glab",
            "mr",
            "create",
            "--yes",
            f"--source-branch={branch}",
            f"--description={body.strip()}",
        ]
        command += [f"--target-branch={into}"] if into else []
    try:
        ran = subprocess.run(
            [*command, f"--title={title}"],
            cwd=repo.objects.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_FORGE_TIMEOUT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"{forge} did not answer ({type(error).__name__}).") from None
    addresses: list[str] = re.findall(r"https?://\S+", ran.stderr + "\n" + ran.stdout)
    if ran.returncode and not (addresses and "already exists" in ran.stderr):
        raise Refusal(f"{forge} could not open the pull request:\n{clip(ran.stderr.strip(), 4000)}")
    return addresses[-1] if addresses else None
