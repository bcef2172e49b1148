"""What twokey asks of a forge."""

from dataclasses import dataclass
from typing import Protocol

from ...domain.forge import Issue, PullRequest
from ..remotes import HostedProject


@dataclass(frozen=True)
class NewPullRequest:
    title: str
    body: str
    branch: str
    into: str | None
    """None for the default branch."""
    fork: tuple[HostedProject, HostedProject] | None = None
    """If the branch is in a fork: that, and the project which is asked to take it."""


class Forge(Protocol):
    def issue(self, reference: str) -> Issue:
        """By its number in this repository's project, or by its address."""

    def open_pull_request(self, new: NewPullRequest) -> str:
        """What the program printed, which holds the address."""

    def pull_request(self, url: str) -> PullRequest: ...

    def log(self, url: str, path: str) -> str:
        """The end of a check's log. `url` is its pull request's."""
