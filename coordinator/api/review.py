"""Reading, trying and patching a result."""

from ...workspace.trees import changes, patch
from ..review.live import LiveView, SoFar
from ..review.patching import PatchFolder
from ..review.readable import masked_patch, patch_for_programs
from ..review.session import FileMention, ReviewSession
from ..review.shell import throwaway_copy
from ..review.whole_change import change_of, whole_change

__all__ = [
    "FileMention",
    "LiveView",
    "PatchFolder",
    "ReviewSession",
    "SoFar",
    "change_of",
    "changes",
    "masked_patch",
    "patch",
    "patch_for_programs",
    "throwaway_copy",
    "whole_change",
]
