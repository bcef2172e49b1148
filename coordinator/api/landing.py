"""Asking for consent, and what consent would commit."""

from ...workspace.commits import is_branch_name
from ..landing.conditions import consented
from ..landing.message import draft_message, redrafted
from ..landing.offer import Offer, after_hooks, narrowed, question, undo_question, unopened
from ..landing.target import on_own_edits, usual_branch

__all__ = [
    "Offer",
    "after_hooks",
    "consented",
    "draft_message",
    "is_branch_name",
    "narrowed",
    "on_own_edits",
    "question",
    "redrafted",
    "undo_question",
    "unopened",
    "usual_branch",
]
