"""Which forge a remote or an address belongs to."""

import re
import shutil
from collections.abc import Sequence
from urllib.parse import urlsplit

from ...domain.errors import Refusal, UserError
from ...domain.forge import Issue
from ...domain.text import one_line
from ..remotes import project_of, remote_for, upstream_of
from ..repo import Repo
from .forge import Forge
from .github import GitHub
from .gitlab import GitLab

_ISSUE = re.compile(r"https?://[\w.:-]+(?:/[\w.-]+){2,}/(?:issues|work_items)/\d+(?=/?(?:[?#]|$))", re.ASCII)


def forge_for(repo: Repo, remote: str) -> Forge:
    project = project_of(repo, remote)
    host = project.host if project else ""
    if "gitlab" in host:
        return _installed(repo, ["glab"])
    return _installed(repo, ["gh"] if "github" in host else ["gh", "glab"])


def forge_at(repo: Repo, url: str) -> Forge:
    """By the form of the address, since a company's own server may have any name."""
    parts = urlsplit(url)
    on_gitlab = "/-/" in parts.path or "/merge_requests/" in parts.path or "gitlab" in parts.netloc
    return _installed(repo, ["glab" if on_gitlab else "gh"])


def _installed(repo: Repo, programs: Sequence[str]) -> Forge:
    found = next(filter(shutil.which, programs), None)
    if found is None:
        raise Refusal(f"Issues and pull requests need {' or '.join(programs)} on PATH. Install it.")
    return GitHub(repo.objects.folder) if found == "gh" else GitLab(repo.objects.folder)


def read_issue(repo: Repo, reference: str) -> Issue:
    """By its address, or its number in the project that this repository's pull requests go to."""
    reference = reference.strip()
    if address := _ISSUE.match(reference):
        return forge_at(repo, address[0]).issue(address[0])
    if not re.fullmatch(r"#?[0-9]{1,10}", reference):
        raise UserError(f"{one_line(reference, 100)!r} is not an issue. Give its number or its URL.")
    branch = repo.branch()
    try:
        remote = upstream_of(repo, remote_for(repo, branch), branch)
    except Refusal:
        raise UserError("No remote says which project that issue is in. Give its URL instead.") from None
    return forge_for(repo, remote).issue(reference.removeprefix("#"))
