"""Reading and patching a result."""

from ...workspace.trees import changes, patch
from ..review.patching import PatchFolder
from ..review.session import FileMention, ReviewSession
from ..review.whole_change import whole_change

__all__ = ["FileMention", "PatchFolder", "ReviewSession", "changes", "patch", "whole_change"]
