"""Reading, checking and proposing plans."""

from ...planning.advice import advise
from ...planning.briefs import listed_goals
from ...planning.plans import load_plan, plan_from, plan_to_toml
from ...planning.problems import scope_problems, wording_problems
from ...planning.suggest import complete_path, infer_tags, suggest_checks
from ..proposal import Options
from ..questions import question_plan

__all__ = [
    "Options",
    "advise",
    "complete_path",
    "infer_tags",
    "listed_goals",
    "load_plan",
    "plan_from",
    "plan_to_toml",
    "question_plan",
    "scope_problems",
    "suggest_checks",
    "wording_problems",
]
