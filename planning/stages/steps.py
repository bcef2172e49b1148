"""Every step of drafting and hardening: who runs it, what they are shown, and what must come back."""

from collections.abc import Callable
from dataclasses import dataclass

from ...domain.brief import Role
from ...domain.delegation import Delegation
from ...domain.delta import DELTA_KEYS
from ...domain.planning import Product
from ...domain.reply_values import Fields
from . import deltas, parent

STAGES = {
    "A": "preprocess",
    "B": "divergence",
    "C": "requirements",
    "D": "critique",
    "E": "closure",
    "F": "probes",
    "G": "red-blue",
    "H": "review",
    "J": "compile",
}
HELPERS = ("intent", "reality", "blind-spot")
USERS_STAGES = ("A", "B", "C", "E")
"""Those that the user's plan stands for in a light hardening."""

_REQUIREMENTS = '"requirements": [{"text": "…", "verify": "…"}], "split": ["…"]'
_DELTA = "{{delta-shape}}"
_PACKAGE = ("request", "final_requirements", "decisions", "probes", "plan", "rules")
"""All that the stages have converged on, without the planner's reasoning or its other options."""
_PLANNERS_KEYS = {
    "draft": ("goal", "lanes", "plan", "steps"),
    "preprocess": ("request", "non_goals"),
    "divergence": ("options", "kept"),
    "requirements": ("requirements",),
    "closure": ("rulings", "requirements", "closures", "open", "plan"),
    "probes": ("probes",),
}


@dataclass(frozen=True)
class Part:
    name: str
    """Of the step, its lane and its prompt."""
    stage: str
    role: Role
    material: tuple[str, ...]
    shape: str
    read: Callable[[Fields, Delegation], Product]
    asks: bool = False
    """It may put questions to the user."""

    @property
    def independent(self) -> bool:
        return self.role != "plan"

    @property
    def keys(self) -> tuple[str, ...]:
        """An object with one of these is its reply."""
        if self.independent:
            return (*DELTA_KEYS, "verdict", "code_ready", "rules")
        return (*_PLANNERS_KEYS[self.name], "questions")

    @property
    def optional(self) -> bool:
        return self.name in HELPERS


_PARENT = ("request", "users_plan", "repository", "answers", "reopening")

DRAFT = Part("draft", "", "plan", (*_PARENT, "objection"), "{plan-shape}", parent.read_draft, asks=True)
HARDENING = (
    Part("intent", "A", "intent", ("request", "users_plan"), _DELTA, deltas.read_delta),
    Part("reality", "A", "reality", ("request", "users_plan"), _DELTA, deltas.read_delta),
    Part("blind-spot", "A", "blind-spot", ("request", "users_plan"), _DELTA, deltas.read_delta),
    Part(
        "preprocess",
        "A",
        "plan",
        (*_PARENT, "helpers"),
        '{"request": "…", "non_goals": ["…"], "reasoning": "…"}',
        parent.read_request,
        asks=True,
    ),
    Part(
        "divergence",
        "B",
        "plan",
        _PARENT,
        '{"options": [{"name": "…", "summary": "…"}], "kept": "…", "reasoning": "…"}',
        parent.read_options,
    ),
    Part(
        "requirements",
        "C",
        "plan",
        (*_PARENT, "kept_option"),
        f"{{{_REQUIREMENTS}}}",
        parent.read_requirements,
    ),
    Part("critique", "D", "critique", ("request", "requirements"), _DELTA, deltas.read_delta),
    Part(
        "closure",
        "E",
        "plan",
        (*_PARENT, "kept_option", "requirements", "critique", "earlier_plan"),
        '{"rulings": [{"finding": "D1", "accepted": true, "ruling": "…"}], ' + _REQUIREMENTS + ", "
        '"closures": [{"dependency": "…", "resolution": "…"}], "open": [], "plan": {plan-shape}}',
        parent.read_closure,
        asks=True,
    ),
    Part(
        "probes",
        "F",
        "plan",
        ("request", "repository", "requirements", "closure", "reopening"),
        '{"probes": [{"assumption": "…", "run": "…"}]}',
        parent.read_probes,
    ),
    Part("red", "G", "red", ("request", "requirements", "closure", "probes"), _DELTA, deltas.read_delta),
    Part(
        "blue",
        "G",
        "blue",
        ("request", "requirements", "closure", "probes", "red"),
        _DELTA,
        deltas.read_defence,
    ),
    Part(
        "readiness",
        "H",
        "readiness",
        _PACKAGE,
        '{{delta-shape}, "verdict": "…", "conditions": ["…"], "probe_answers": [], "reopen": null}',
        deltas.read_verdict,
    ),
    Part(
        "compile",
        "J",
        "compile",
        (*_PACKAGE, "verdict", "next_command"),
        '{{delta-shape}, "code_ready": true, "next_command_ok": true, "order": ["…"], "verification": ["…"], '
        '"notes": ["…"], "plan": null}',
        deltas.read_compiled,
    ),
)


def parts_of(d: Delegation) -> list[Part]:
    if d.proposal.kind == "draft":
        return [DRAFT]
    return [part for part in HARDENING if not part.optional or part.name in d.planned.commission.helpers]


def part_named(name: str) -> Part:
    return next(part for part in (DRAFT, *HARDENING) if part.name == name)


def has_agent(d: Delegation, part: Part) -> bool:
    return part.independent or not d.planned.commission.light
