"""Telling that twokey is being run by a child or a check, which may neither delegate nor decide."""

import os
from pathlib import Path

from ..domain.errors import UserError
from ..domain.home import CHILD_MARK
from ..workspace.checkout import claim_in
from ..workspace.locks import is_held


def refuse_in_child(folder: Path) -> None:
    # Some agent programs clear the environment of the MCP servers that they start, so the folder counts too.
    if os.environ.get(CHILD_MARK) or any(map(_is_running_lane, (folder, *folder.parents))):
        raise UserError("An agent or a check can't delegate or decide. Say what you need in your reply.")


def _is_running_lane(folder: Path) -> bool:
    slot = folder.parent
    if folder.name != "work" or slot.parent.parent.name != "checkouts":
        return False
    try:
        return claim_in(slot) is not None and is_held(slot.with_suffix(".lock"))
    except OSError:
        return True
