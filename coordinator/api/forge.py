"""Issues and pull requests."""

from ...workspace.forges.finding import read_issue

__all__ = ["read_issue"]
