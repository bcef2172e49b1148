"""Reading a plan from a file, and writing one that reads back the same."""

from pathlib import Path
from typing import Any

from ..domain.documents import read_document, validate
from ..domain.plan import Check, Plan


def load_plan(path: Path) -> Plan:
    return plan_from(read_document(path), str(path))


def plan_from(data: object, source: str) -> Plan:
    return validate(Plan, data, source)


def plan_to_toml(plan: Plan) -> str:
    import tomlkit

    def table(fields: dict[str, Any], into: Any) -> Any:
        for key, value in fields.items():
            into[key] = item(value)
        return into

    def item(value: object) -> Any:
        if isinstance(value, dict):
            return table(value, tomlkit.inline_table())
        if isinstance(value, list):
            array = tomlkit.array()
            array.extend(map(item, value))
            return array.multiline(len(array.as_string()) > 80)
        return value

    document = table(
        _fields(plan.model_dump(mode="json", exclude_defaults=True), plan.checks), tomlkit.document()
    )
    lanes = tomlkit.aot()
    for lane in plan.lanes:
        own = _fields(lane.model_dump(mode="json", exclude_defaults=True), lane.checks)
        lanes.append(table({"name": lane.name, **own}, tomlkit.table()))
    document["lanes"] = lanes
    return str(tomlkit.dumps(document))


def _fields(dumped: dict[str, Any], checks: tuple[Check, ...] | None) -> dict[str, Any]:
    dumped.pop("lanes", None)
    if checks:
        dumped["checks"] = [check["run"] if len(check) == 1 else check for check in dumped["checks"]]
    return dumped
