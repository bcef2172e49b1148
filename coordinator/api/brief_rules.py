"""The rules that recurring failures suggest for later briefs."""

from ...store.rule_decisions import Decision
from ..brief_rules import HOW_RULES_ARISE, BriefRule, decide, listed

__all__ = ["HOW_RULES_ARISE", "BriefRule", "Decision", "decide", "listed"]
