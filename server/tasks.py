"""From a `spawn_agent` call to a plan: one call is one delegation, and each task a lane."""

import re
from typing import Any

from ..coordinator.api.plans import listed_goals, plan_from
from ..domain.errors import UserError
from ..domain.plan import Plan
from ..domain.text import one_line
from .parameters import READ_ONLY, Spawn, TaskArguments

_LONGEST_GOAL = 160


def plan_for(call: Spawn, background: str = "") -> Plan:
    if bool(call.prompt) == bool(call.tasks):
        raise UserError("Give either `prompt` for one task or `tasks` for several.")
    if call.after:
        raise UserError(
            "`after` orders the items of `tasks`. To start from an earlier run, give its id as `from`."
        )
    shared = {
        key: getattr(call, key)
        for key in call.model_fields_set & set(TaskArguments.model_fields) - {"name", "after"}
    }
    tasks = [
        task.but(**{k: v for k, v in shared.items() if k not in task.model_fields_set}) for task in call.tasks
    ]
    lanes: list[dict[str, Any]] = []
    for number, task in enumerate(tasks or [call], 1):
        lanes.append(_lane(task, number, {lane["name"] for lane in lanes}))
    by_number = {str(number): lane["name"] for number, lane in enumerate(lanes, 1)}
    by_number |= {lane["name"]: lane["name"] for lane in lanes}
    for lane in lanes:
        lane["after"] = [by_number.get(name, name) for name in lane["after"]]
    goal = listed_goals(lane["goal"] for lane in lanes) if len(lanes) > 1 else lanes[0]["goal"]
    try:
        return plan_from(
            {"goal": goal, "background": background, "checks": [], "lanes": lanes}, "spawn_agent"
        )
    except UserError as error:
        raise UserError(
            re.sub(r"lanes(\[\d+\])", r"tasks\1" if call.tasks else "the task", str(error))
        ) from None


def _lane(task: TaskArguments, number: int, taken: set[str]) -> dict[str, Any]:
    if task.prompt is None:
        raise UserError(f"tasks[{number}].prompt is missing. Add it.")
    first = re.split(r"(?<=[.!?])\s|\n", task.prompt.lstrip("# "), maxsplit=1)[0]
    goal = one_line(first, _LONGEST_GOAL) or f"Task {number}"
    name = task.name or f"task-{number}"
    return {
        **task.model_dump(include=set(TaskArguments.model_fields) - {"prompt", "permissions"}),
        "name": f"{name[:58]}-{number}" if name in taken else name,
        "goal": goal,
        "steps": [] if goal == task.prompt else [task.prompt],
        "read_only": task.read_only or task.permissions == READ_ONLY,
    }
