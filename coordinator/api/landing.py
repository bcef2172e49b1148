"""Asking for consent, and what consent would commit."""

from ...workspace.commits import is_branch_name
from ..landing.commit_style import WIDTH as MESSAGE_WIDTH
from ..landing.conditions import consented
from ..landing.message import draft_message, redrafted
from ..landing.offer import Offer, after_hooks, narrowed, question, undo_question, unopened
from ..landing.queue import Queued, QueueResult, land_in_turn, line_up, queue_question, verified_waiting
from ..landing.target import on_own_edits, usual_branch

__all__ = [
    "MESSAGE_WIDTH",
    "Offer",
    "QueueResult",
    "Queued",
    "after_hooks",
    "consented",
    "draft_message",
    "is_branch_name",
    "land_in_turn",
    "line_up",
    "narrowed",
    "on_own_edits",
    "question",
    "queue_question",
    "redrafted",
    "undo_question",
    "unopened",
    "usual_branch",
    "verified_waiting",
]
