"""Pushing and pull requests: each a further choice, made only on request."""

from ...domain.candidate import Landing
from ...domain.errors import Refusal
from ...domain.events import Published
from ...domain.requests import Accept
from ...workspace import publish
from ...workspace.repo import Repo
from ..runner.context import Run


def refuse_unpublishable(repo: Repo, branch: str | None, request: Accept) -> None:
    """What can be known before the commit is made."""
    if not (request.push or request.pr):
        return
    if branch is None:
        raise Refusal("A detached HEAD can't be pushed. Name a branch with --branch NAME.")
    remote = publish.remote_for(repo, branch)
    if request.pr:
        publish.forge_for(repo, remote)
        if publish.is_trunk(repo, remote, branch):
            raise Refusal(
                f"A pull request needs a branch of its own, not {branch}. Use --branch NAME, or --push."
            )


def publish_landing(run: Run, landing: Landing, request: Accept) -> str:
    """What was done, to follow the news of the commit."""
    repo, branch = run.repo, landing.branch
    refuse_unpublishable(repo, branch, request)
    if branch is None or not (request.push or request.pr):
        return ""
    remote = publish.remote_for(repo, branch)
    pushed_to, start = f"{remote}/{branch}", run.state.proposal.branch
    try:
        publish.push(repo, remote, branch)
        run.record(Published(pushed_to=pushed_to))
        if not request.pr:
            return f" Pushed to {pushed_to}."
        into = start if start != branch and repo.find_commit(f"refs/remotes/{remote}/{start}") else None
        url = publish.open_pull_request(repo, publish.forge_for(repo, remote), branch, into, landing.message)
    except Refusal as refusal:
        lanes = "" if run.state.ending else "".join(f" --lane {name}" for name in landing.lanes)
        again = f"twokey accept {run.id}{lanes} {'--pr' if request.pr else '--push'}"
        raise Refusal(
            f"Committed {(landing.commit or '')[:10]} on {branch}, but {refusal}\nRetry with `{again}`."
        ) from None
    run.record(Published(pushed_to=pushed_to, url=url))
    return f" Pushed to {pushed_to} and opened {url or 'a pull request'}"
