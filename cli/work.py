"""What to work on, as the user gave it: text, standard input, a file, or an issue."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import click

from ..coordinator.api import Client
from ..coordinator.api.plans import TEXT_SUFFIXES, plan_from, plan_from_text, read_plan_file
from ..domain.documents import MAX_BYTES, decode, read_text, too_large
from ..domain.errors import UserError
from ..domain.plan import Plan
from ..domain.text import one_line
from ..domain.verbs import VERBS
from .common import note

STDIN = "Standard input"
_PLAN_SUFFIXES = (".toml", ".json", ".yaml", ".yml", *TEXT_SUFFIXES)

issue_option = click.option(
    "--issue", metavar="NUMBER_OR_URL", help="Take the task from a GitHub or GitLab issue."
)


class Work(NamedTuple):
    plan: Plan
    file: Path | None = None


def read_work(client: Client, work: str | None, issue: str | None = None) -> Work:
    if issue is not None:
        if work is not None:
            raise UserError("Give a task or --issue, not both.")
        return Work(_from_issue(client, issue))
    if work is None:
        raise UserError(
            "Say what should be done: give the task in quotes, a file, `-` for stdin, or --issue."
        )
    if work == "-":
        return Work(plan_from_text(read_input(work), STDIN))
    if re.fullmatch(r"https?://\S+", work):
        raise UserError(f"An address is not a task. For an issue, write --issue {one_line(work, 200)}.")
    if names_a_file(work):
        return Work(read_plan_file(Path(work)), Path(work))
    return Work(plan_from_text(work, "The task"))


def read_input(file: str) -> str:
    """The text of a file, or for `-`, of standard input."""
    if file != "-":
        return read_text(Path(file))
    if sys.stdin.isatty():
        note("Type or paste it, then press Ctrl+D on an empty line.")
    raw = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise too_large(STDIN)
    return decode(raw, STDIN)


def names_a_file(text: str) -> bool:
    """A mistyped path counts too, so that it ends in an error and is never sent to an agent as a goal."""
    if text == "-" or os.path.exists(text):
        return True
    if len(text.split()) == 1:
        return "/" in text or bool(re.search(r"\.\w{1,8}$", text))
    if "\n" in text or not text.lower().endswith(_PLAN_SUFFIXES):
        return False
    # With spaces, `notes/my task.md` is a path, and `Update notes.md` or `a.md should link to b.md` a goal.
    words = text.split()
    is_sentence = len(words) > 3 or words[0].lower() in VERBS or os.path.exists(words[-1])
    return not is_sentence or text.startswith(("./", "../", "~/"))


def _from_issue(client: Client, reference: str) -> Plan:
    """Someone else wrote it, so no key of a plan, such as a check, is ever read from it."""
    from ..coordinator.api.forge import read_issue

    issue = read_issue(client.repo, reference)
    note(f"goal: {issue.goal}\n{issue.background}\n")
    return plan_from({"goal": issue.goal, "background": issue.background}, "The issue")
