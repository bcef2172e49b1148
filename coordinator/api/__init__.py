"""The one way in for the commands, the screens and the MCP server.

`Client` starts, reads and steers delegations. The modules beside this one offer the rest by topic, so that
a command loads only what it uses. They hold no code of their own.
"""

from ...store.notices import give as give_notice
from ...store.notices import take as take_notices
from ...store.notices import waiting as waiting_notices
from ...store.summaries import Query, Summary
from ...workspace.git import Git, forget_outer_repository
from ..child_guard import refuse_in_child
from ..client import Client
from ..drift import Drift

__all__ = [
    "Client",
    "Drift",
    "Git",
    "Query",
    "Summary",
    "forget_outer_repository",
    "give_notice",
    "refuse_in_child",
    "take_notices",
    "waiting_notices",
]
