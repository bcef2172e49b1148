"""Reading, checking and proposing plans."""

from ...planning.advice import advise
from ...planning.backlog import MAX_ITEMS, Backlog, is_list, read_backlog
from ...planning.briefs import listed_goals
from ...planning.plans import load_plan, plan_from, plan_to_toml
from ...planning.problems import scope_problems, wording_problems
from ...planning.prose import fenced
from ...planning.suggest import complete_path, infer_tags, suggest_checks
from ...planning.text_plans import TEXT_SUFFIXES, fields_from_text, plan_from_text, read_plan_file, split_text
from ..planning.manifest import linked
from ..proposal import Options
from ..questions import question_plan

__all__ = [
    "MAX_ITEMS",
    "TEXT_SUFFIXES",
    "Backlog",
    "Options",
    "advise",
    "complete_path",
    "fenced",
    "fields_from_text",
    "infer_tags",
    "is_list",
    "linked",
    "listed_goals",
    "load_plan",
    "plan_from",
    "plan_from_text",
    "plan_to_toml",
    "question_plan",
    "read_backlog",
    "read_plan_file",
    "scope_problems",
    "split_text",
    "suggest_checks",
    "wording_problems",
]
