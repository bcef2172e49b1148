"""Where each known ACP agent departs from the protocol, or needs more than it offers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from .journals import GeminiJournal, Journal, OpenCodeJournal


@dataclass(frozen=True)
class Quirks:
    arguments: tuple[str, ...] = ()
    journal: type[Journal] = Journal
    retry_thought: re.Pattern[str] | None = None
    retry_log: re.Pattern[str] | None = None
    """How it mentions a failed request, as a thought or on stderr. The first group is the error."""
    starts: int = 1
    """How often to start it, if it exits before it has done anything."""
    asking_mode: str | None = None
    """The mode in which it asks before each edit and command, whatever the user's settings."""
    no_edits: Mapping[str, str] = field(default_factory=dict)
    no_edits_or_shell: Mapping[str, str] = field(default_factory=dict)
    """Variables that take tools away from an agent that doesn't ask."""

    @property
    def can_be_read_only(self) -> bool:
        return bool(self.asking_mode or self.no_edits_or_shell)


QUIRKS = {
    "gemini": Quirks(
        arguments=("--skip-trust",),
        journal=GeminiJournal,
        retry_thought=re.compile(r"\[Retry \d+/\d+\] (.*)", re.DOTALL),
        asking_mode="default",
    ),
    "opencode": Quirks(
        arguments=("--print-logs", "--log-level", "ERROR"),
        journal=OpenCodeJournal,
        # Of two that start together on a new machine, one can crash.
        starts=3,
        # `small=true` is the request for a title, which the work doesn't need.
        retry_log=re.compile(r'message="stream error".* small=false .*error\.error="?(?:AI_\w+: )?(.*?)"?$'),
        # Its plan mode still writes through the shell.
        no_edits={"OPENCODE_PERMISSION": '{"edit": "deny"}'},
        no_edits_or_shell={"OPENCODE_PERMISSION": '{"edit": "deny", "bash": "deny"}'},
    ),
}
