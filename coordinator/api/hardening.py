"""Having a plan drafted or hardened, and reading the result."""

from ...planning.stages.drafts import plan_diff
from ...planning.stages.findings import Point, holds, in_force, points
from ...planning.stages.material import probe_text
from ...planning.stages.notes import LEDGER, caveats, cost_of, open_points, sections, still_open, who_ran
from ...planning.stages.result import checks_in, final_plan, reviewed_plan, start_of
from ...planning.stages.steps import DRAFT, HELPERS, STAGES, Part, has_agent, parts_of
from ...planning.stages.track import (
    Standing,
    author,
    awaits_revision,
    is_held,
    is_held_by_probes,
    next_parts,
    track,
)
from ..planning.manifest import linked
from ..planning.report import is_ready, next_command, planning_report
from ..planning.starting import (
    begin,
    helpers_for,
    propose_dispatch,
    propose_draft,
    propose_hardening,
    propose_revision,
    unfinished,
)

__all__ = [
    "DRAFT",
    "HELPERS",
    "LEDGER",
    "STAGES",
    "Part",
    "Point",
    "Standing",
    "author",
    "awaits_revision",
    "begin",
    "caveats",
    "checks_in",
    "cost_of",
    "final_plan",
    "has_agent",
    "helpers_for",
    "holds",
    "in_force",
    "is_held",
    "is_held_by_probes",
    "is_ready",
    "linked",
    "next_command",
    "next_parts",
    "open_points",
    "parts_of",
    "plan_diff",
    "planning_report",
    "points",
    "probe_text",
    "propose_dispatch",
    "propose_draft",
    "propose_hardening",
    "propose_revision",
    "reviewed_plan",
    "sections",
    "start_of",
    "still_open",
    "track",
    "unfinished",
    "who_ran",
]
