"""Whether a model's plan has to do with this repository. Each problem leaves the model a way to be right."""

import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from ...domain.plan import Lane, Plan
from ...domain.scope import in_scope
from ...domain.text import one_line, some
from .briefs import is_from_prompt
from .result import checks_in

_PLACEHOLDER = re.compile(r"<[\w ./-]+>|(?:.*/)?(?:path/to|your[_-]\w+)\b.*")
_PATHS = re.compile(r"[\w@./-]*\w")
_ASSIGNMENT = re.compile(r"\w+=")
_PROVES_NOTHING = re.compile(r"true|:|exit 0|pwd|ls|(?:echo|printf)\b[^|&;$`]*")


def ungrounded(plan: Plan, users: Plan, files: Sequence[str], can_run: Callable[[str], bool]) -> list[str]:
    """What the user wrote themselves is never doubted. `can_run` takes a program's name or path."""
    own_scopes = {glob for lane in users.lanes for glob in lane.scope}
    own_checks = {check.run for check in checks_in(users)}
    problems = [*_copied(plan)]
    for lane in plan.lanes:
        if not lane.read_only and not own_scopes.issuperset(lane.scope):
            problems += _scope_problems(lane, f"{users.goal} {plan.goal_of(lane)}", files)
    scopes = [glob for lane in plan.lanes if not lane.read_only for glob in lane.scope or ("**",)]

    def exists(program: str) -> bool:
        return can_run(program) or ("/" in program and in_scope(str(PurePosixPath(program)), scopes))

    for check in checks_in(plan):
        if check.run not in own_checks and (fault := check_fault(check.run, exists)):
            problems.append(f"The check {one_line(check.run, 80)!r} {fault}")
    return problems


def _copied(plan: Plan) -> Iterator[str]:
    written = [plan.goal, plan.background, *plan.constraints]
    written += [text for lane in plan.lanes for text in (*lane.steps, *lane.scope)]
    for text in written:
        if _PLACEHOLDER.fullmatch(text) or is_from_prompt(text):
            yield f"{one_line(text, 80)!r} is a placeholder, or copies these instructions. Write your own."


def unmatched(scope: Sequence[str], files: Sequence[str]) -> list[str]:
    """The globs that match no file."""
    inside, listed = [path for path in files if in_scope(path, scope)], set(files)
    return [
        glob for glob in scope if glob not in listed and not any(in_scope(path, (glob,)) for path in inside)
    ]


def is_a_mistake(lane: Lane, missing: Sequence[str], goal: str) -> bool:
    """Whether a scope matches no file at all, and neither the goal nor a step names any part of it."""
    words = " ".join((goal, *lane.steps))
    return len(missing) == len(lane.scope) and not any(_names(words, glob) for glob in missing)


def _scope_problems(lane: Lane, goal: str, files: Sequence[str]) -> Iterator[str]:
    steps = " ".join(lane.steps)
    missing = unmatched(lane.scope, files)
    is_mistaken = is_a_mistake(lane, missing, goal)
    for glob in missing:
        alike = [path for path in files if _last_name(glob) in path.split("/")]
        if alike and glob.rstrip("/") not in _words(steps):
            yield (
                f"The scope {glob!r} matches no file, but there is {some(alike, 3)}."
                " Correct it, or if it is new, give its whole path in a step."
            )
        elif is_mistaken:
            yield (
                f"The scope {glob!r} matches no file. Name what lane {lane.name!r} changes,"
                " or if it is new, name it in a step."
            )
    named = sorted(_words(steps).intersection(files))
    inside = any(in_scope(word, lane.scope) for word in _words(steps) if "/" in word or word in named)
    if named and not inside and not any(_names(steps, glob) for glob in lane.scope):
        yield (
            f"The steps of lane {lane.name!r} name {some(named, 3)}, but nothing in its scope."
            " Add to the scope what must change, and name that in a step."
        )


def _words(text: str) -> set[str]:
    return {word.removeprefix("./") for word in _PATHS.findall(text)}


def _last_name(glob: str) -> str:
    return next((part for part in reversed(glob.split("/")) if part and not {*part} & {*"*?{}"}), "")


def _names(text: str, glob: str) -> bool:
    return (PurePosixPath(_last_name(glob)).stem or glob).lower() in text.lower()


def check_fault(command: str, exists: Callable[[str], bool]) -> str | None:
    if _PROVES_NOTHING.fullmatch(command.strip()):
        return "passes whatever the code does. Give one that passes only once the work is done."
    if (
        "\0" in command
        or subprocess.run(["/bin/sh", "-nc", command], capture_output=True, check=False).returncode
    ):
        return "is not a valid shell command. Correct it."
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        program = next((word for word in words if not _ASSIGNMENT.match(word)), "")
    except ValueError:
        return None
    if re.fullmatch(r"[\w./+-]+", program) and not exists(program):
        return f"starts {program!r}, and there is no such program here. Give a shell command that runs."
    return None
