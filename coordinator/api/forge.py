"""Issues and pull requests."""

from ...workspace.forges.finding import read_issue
from ..landing.pull_request import follow_request, known_pull_request, pull_request_state

__all__ = ["follow_request", "known_pull_request", "pull_request_state", "read_issue"]
