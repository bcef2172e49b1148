"""A plan as a model writes it, put into a plan's own keys. Plans that people write get no such help."""

from difflib import get_close_matches

from ...domain.plan import Check, Lane, Plan
from ...domain.reply_values import Fields, as_text, fields_of, first_of, items, paths, texts
from ...domain.tags import MAX_TAGS, normal_tags
from ..prose import joined, listed
from .replies import Malformed

OF_A_LANE = ("name", "goal", "steps", "scope", "tags", "checks", "read_only", "after")
"""Routes, retries and excused failures are the user's to set, never a model's."""
_OF_A_PLAN = ("goal", "background", "tags", "constraints", "checks", "lanes")
_NOT_A_MODELS = {*Plan.keys(), *Lane.keys(), "questions", "reasoning"} - {*_OF_A_PLAN, *OF_A_LANE}
_ALSO_CALLED = {
    "goal": ("objective",),
    "background": ("context",),
    "name": ("id",),
    "scope": ("files", "paths"),
    "after": ("depends_on", "needs"),
}


def as_a_plan(written: Fields) -> Fields:
    """What has no key in a plan, such as `risks`, is kept in the background."""
    plan, extras = _known(written, (*_OF_A_PLAN, *OF_A_LANE))
    constraints = [*texts(plan.get("constraints"))]
    constraints += [f"Not a goal: {text}" for text in texts(extras.pop("non_goals", None))]
    remarks = [as_text(plan.get("background")), *_remarks(extras, "")]
    lanes = []
    for each in _lanes(plan.pop("lanes", None)):
        lane, extras = _known(each, OF_A_LANE)
        lanes.append(lane)
        remarks += _remarks(extras, f" of lane {lane['name']}" if "name" in lane else "")
    if lanes:
        remarks += _remarks({key: plan.pop(key) for key in list(plan) if key not in _OF_A_PLAN}, "")
    return plan | {"background": joined(*remarks).strip(), "constraints": constraints, "lanes": lanes}


def _lanes(written: object) -> list[Fields]:
    if isinstance(written, dict) and all(isinstance(lane, dict) for lane in written.values()):
        return [{"name": name, **lane} for name, lane in written.items()]
    if not all(isinstance(lane, dict) for lane in items(written)):
        raise Malformed("`lanes` must be a list of objects, each with `name`, `steps` and `scope`.")
    return items(written)


def _known(written: Fields, keys: tuple[str, ...]) -> tuple[Fields, Fields]:
    """The values under these keys, in the form that a plan takes, and all the others."""
    known, extras = {}, {}
    fields = fields_of(written)
    for key, value in fields.items():
        meant = key if key in keys or key in _NOT_A_MODELS else _meant(key, keys, fields)
        if meant is None:
            extras[key] = value
        elif meant in keys and value not in (None, ""):
            known[meant] = _value(meant, value)
    return known, extras


def _meant(key: str, keys: tuple[str, ...], fields: Fields) -> str | None:
    free = [each for each in keys if each not in fields]
    named = [each for each in free if key in _ALSO_CALLED.get(each, ())]
    return next(iter(named or get_close_matches(key, free, cutoff=0.8)), None)


def _value(key: str, value: object) -> object:
    match key:
        case "name" | "goal":
            return as_text(value)
        case "steps" | "after":
            return texts(value)
        case "scope":
            return paths(value)
        case "tags":
            return normal_tags(texts(value))[:MAX_TAGS]
        case "checks":
            return [_check(each) for each in items(value)]
    return value


def _check(written: object) -> object:
    if not isinstance(written, dict):
        command = as_text(written).strip()
        is_code_span = command.count("`") == 2 and command[0] == command[-1] == "`"
        return command.strip("`") if is_code_span else command
    fields = fields_of(written)
    own = {key: value for key, value in fields.items() if key in Check.keys()}  # noqa: SIM118
    return own | {"run": as_text(first_of(fields, "run", "command", "cmd"))}


def _remarks(extras: Fields, of: str) -> list[str]:
    return [
        listed(as_text(key.replace("_", " ").capitalize() + of), texts(value))
        for key, value in extras.items()
    ]
