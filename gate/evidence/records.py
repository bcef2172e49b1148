"""Self-hashed records of a command's run: twokey's own, and HPP's.

Whoever wrote a record could have rewritten it, hash and all. Only a signature says who that was.
"""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ...domain.text import one_line, storable
from ...workspace.process import Finished

OURS, HPP = "twokey.evidence/v1", "hpp.evidence/v1"
TAIL = 2000
Record = dict[str, Any]

_UNHASHED = frozenset({"record_sha256", "signature", "event", "event_error"})
_SHELLS = ("sh", "bash", "dash", "zsh")


class BadRecord(ValueError):
    """Unreadable or altered. The message continues "The record …"."""


class Inspected(NamedTuple):
    intact: bool
    passed: bool
    command: str | None
    """As a shell would take it."""
    problem: str


def canonical(record: Mapping[str, Any]) -> bytes:
    """The bytes that are hashed and signed."""
    hashed = {key: value for key, value in record.items() if key not in _UNHASHED}
    return json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def digest(record: Mapping[str, Any]) -> str:
    return hashlib.sha256(canonical(record)).hexdigest()


def record_run(
    command: str | Sequence[str],
    tree: str | None,
    base: str | None,
    finished: Finished,
    started_at: float,
    timeout_s: float,
    **more: object,
) -> Record:
    """The record of a shell command, or of a program with its arguments."""
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    record = {
        "schema": OURS,
        **more,
        "command": [storable(part) for part in argv],
        "tree": tree,
        "base_commit": base,
        "started_at": datetime.fromtimestamp(started_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "duration_s": round(finished.seconds, 3),
        "timeout_s": timeout_s,
        "exit_code": finished.code,
        "verdict": "timeout" if finished.timed_out else "failed" if finished.code else "passed",
        "output": {"bytes": finished.size, "sha256": finished.sha256, "tail": finished.output[-TAIL:]},
    }
    return record | {"record_sha256": digest(record)}


def read_record(text: str) -> Record:
    """An intact record. Raises BadRecord."""
    try:
        record = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_once_each)
        if not isinstance(record, dict) or record.get("schema") not in (OURS, HPP):
            raise BadRecord(f"has neither the schema {OURS} nor {HPP}")
        matches = record.get("record_sha256") == digest(record)
    except BadRecord:
        raise
    except (ValueError, RecursionError):
        raise BadRecord("is not valid JSON") from None
    if not matches:
        raise BadRecord("was altered after it was written: its hash doesn't match")
    _check_fields(record)
    return record


def _once_each(pairs: list[tuple[str, Any]]) -> Record:
    # A person would read the first of two values, and the hash would cover the last.
    if len(table := dict(pairs)) < len(pairs):
        raise BadRecord("was altered after it was written: it gives a key twice")
    return table


def _check_fields(record: Record) -> None:
    argv, code = record.get("command"), record.get("exit_code")
    if not (isinstance(argv, list) and argv and all(isinstance(part, str) for part in argv)):
        raise BadRecord("names no command")
    if not isinstance(record.get("verdict"), str):
        raise BadRecord("gives no verdict")
    if record["verdict"] == "passed" and (type(code) is not int or code):
        raise BadRecord(f"contradicts itself: it says passed, with exit code {one_line(str(code), 20)}")
    if record["verdict"] == "passed" and record.get("missing"):
        raise BadRecord("contradicts itself: it says passed, with artifacts missing")


def command_of(record: Record) -> str:
    match record["command"]:
        case [shell, "-c" | "-lc", str(script)] if PurePosixPath(shell).name in _SHELLS:
            return script
        case argv:
            return shlex.join(argv)


def why_not_passed(record: Record) -> str:
    verdict = record["verdict"]
    return "" if verdict == "passed" else f"is of a run that did not pass ({one_line(verdict, 40)})"


def inspect_record(text: str) -> Inspected:
    """What a record says of itself. `problem` continues "The record …"."""
    try:
        record = read_record(text)
    except BadRecord as error:
        return Inspected(False, False, None, str(error))
    problem = why_not_passed(record)
    return Inspected(True, not problem, command_of(record), problem)
