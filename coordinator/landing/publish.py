"""Pushing and pull requests: each a further choice, made only on request."""

import re

from ...domain.candidate import Landing
from ...domain.delegation import Delegation
from ...domain.errors import Refusal
from ...domain.events import Published
from ...domain.markup import without_html
from ...domain.requests import Accept
from ...domain.text import mask
from ...workspace import remotes
from ...workspace.forges.finding import forge_for
from ...workspace.forges.forge import NewPullRequest
from ...workspace.repo import Repo
from ..runner.context import Run

_LONGEST_BODY = 60_000
"""GitHub refuses a body of over 65,536 characters."""


def pull_request_url(d: Delegation) -> str | None:
    return d.published.url if d.published else None


def refuse_unpublishable(repo: Repo, branch: str | None, request: Accept) -> None:
    """What can be known before the commit is made."""
    if not (request.push or request.pr):
        return
    if branch is None:
        raise Refusal("A detached HEAD can't be pushed. Name a branch with --branch NAME.")
    remote = remotes.remote_for(repo, branch)
    if request.pr:
        forge_for(repo, remote)
        if remotes.is_trunk(repo, remote, branch):
            raise Refusal(
                f"A pull request needs a branch of its own, not {branch}. Use --branch NAME, or --push."
            )


def publish_landing(run: Run, landing: Landing, request: Accept) -> str:
    """What was done, to follow the news of the commit."""
    repo, branch, earlier = run.repo, landing.branch, run.state.published
    refuse_unpublishable(repo, branch, request)
    if branch is None or not (request.push or request.pr):
        return ""
    remote = remotes.remote_for(repo, branch)
    pushed_to = f"{remote}/{branch}"
    url = earlier.url if earlier and earlier.pushed_to == pushed_to else None
    try:
        remotes.push(repo, remote, branch)
        run.record(Published(pushed_to=pushed_to, url=url))
        if not request.pr:
            return f" Pushed to {pushed_to}" + (f", which updates {url}" if url else ".")
        opened = _open_pull_request(run, remote, branch, landing.message)
    except Refusal as refusal:
        lanes = "" if run.state.ending else "".join(f" --lane {name}" for name in landing.lanes)
        again = f"twokey accept {run.id}{lanes} {'--pr' if request.pr else '--push'}"
        raise Refusal(
            f"Committed {(landing.commit or '')[:10]} on {branch}, but {refusal}\nRetry with `{again}`."
        ) from None
    if url and opened in (url, None):
        return f" Pushed to {pushed_to}, which updates {url}"
    run.record(Published(pushed_to=pushed_to, url=opened))
    return f" Pushed to {pushed_to} and opened {opened or 'a pull request'}"


def _open_pull_request(run: Run, remote: str, branch: str, message: str) -> str | None:
    """Its address, if the program printed one. One that is open already counts."""
    repo, start = run.repo, run.state.proposal.branch
    upstream = remotes.upstream_of(repo, remote, start)
    source, target = remotes.project_of(repo, remote, pushing=True), remotes.project_of(repo, upstream)
    title, _, body = mask(message, run.store.secrets_of(run.state)).partition("\n")
    new = NewPullRequest(
        title=title,
        body=without_html(body.strip()[:_LONGEST_BODY]),
        branch=branch,
        into=start if start != branch and repo.find_commit(f"refs/remotes/{upstream}/{start}") else None,
        fork=(source, target) if source and target and source.path != target.path else None,
    )
    try:
        return _address_in(forge_for(repo, upstream).open_pull_request(new))
    except Refusal as refusal:
        address = _address_in(str(refusal))
        if "already exists" in str(refusal) and (address or pull_request_url(run.state)):
            return address
        raise


def _address_in(text: str) -> str | None:
    found: list[str] = re.findall(r"https?://\S+/(?:pull|merge_requests)/\d+", text)
    return found[-1] if found else None
