"""Starting a check's test runner again, without the linters and builds around it."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any


def replay_of(notes: Iterable[dict[str, Any]], env: Mapping[str, str]) -> str | None:
    """A shell command. None where more than a runner ran the changed code, or a build came between."""
    launches = []
    for note in notes:
        match note:
            case {"whole": True}:
                return None
            case {"launch": list(words), "env": dict(theirs), "folder": str(folder)}:
                added = [f"{name}={value}" for name, value in theirs.items() if env.get(name) != value]
                launches.append(
                    f"(cd {shlex.quote(folder)} && exec env {shlex.join([*added, *words])}) || code=$?"
                )
    return "\n".join(["code=0", *launches, "exit $code"]) if launches else None
