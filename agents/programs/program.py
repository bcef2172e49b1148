"""What twokey has to know about an agent program. Each file in `catalog/` fills this in for one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ...domain.settings import ProviderKind
from .journals import Journal

Env = Mapping[str, str]
SignIn = Literal["subscription", "key"]
Access = Literal["edit", "no edits", "no edits or shell"]


class StatePath(NamedTuple):
    """`name` inside a folder, which is in the home folder unless a variable moves it."""

    variable: str
    usual: str
    name: str = ""

    def path(self, env: Env) -> Path:
        return Path(env.get(self.variable) or Path(env.get("HOME") or Path.home(), self.usual), self.name)

    def holding(self, name: str) -> "StatePath":
        return self._replace(name=str(Path(self.name, name)))

    def files(self, *names: str) -> tuple["StatePath", ...]:
        return tuple(map(self.holding, names))


class Clue(NamedTuple):
    """A sign of a sign-in: a variable that is set, or a file that mentions `word`."""

    means: SignIn
    where: str | StatePath
    word: str = ""

    def found(self, env: Env) -> bool:
        if isinstance(self.where, str):
            return bool(env.get(self.where))
        try:
            return self.word.encode() in self.where.path(env).read_bytes()
        except OSError:
            return False


def keys(*variables: str) -> tuple[Clue, ...]:
    return tuple(Clue("key", name) for name in variables)


@dataclass(frozen=True)
class Quirks:
    """Where an ACP agent departs from the protocol, or needs more than it offers."""

    arguments: tuple[str, ...] = ()
    model_option: str = ""
    reasoning_option: str = ""
    """For an agent that takes these on its command line, and not over ACP."""
    auth_method: str = ""
    """What to `authenticate` with when it asks. Never one that opens a browser or changes its settings."""
    retry_text: re.Pattern[str] | None = None
    retry_log: re.Pattern[str] | None = None
    """How it mentions a failed request, in a message or on stderr. The first group is the error."""
    own_notice: re.Pattern[str] | None = None
    """A message that comes from the program, and not from the model."""
    error_text: re.Pattern[str] | None = None
    """How it reports a failure, if it does that as its last message and then ends the turn as usual."""
    starts: int = 1
    """How often to start it, if it exits before it has done anything."""
    asks_first: bool = False
    """Whether it asks before each edit and command, in `asking_mode` if it has one."""
    asking_mode: str = ""
    stops_when_refused: bool = False
    """Whether it ends its turn when it may not use a tool, without telling the model."""
    permissions: Callable[[Env, Access], Env] | None = None
    """The variables that take tools away from an agent that doesn't ask."""


@dataclass(frozen=True, eq=False)
class Program:
    """The fields up to `clues` are required. Leave out any other that you don't need."""

    name: str
    """As in `twokey agents add NAME`."""
    title: str
    """As screens and messages show it."""
    command: tuple[str, ...]
    """What starts it for a lane: for an ACP agent, as a server on stdio."""
    install: str
    sign_in: str
    """The commands that install it and sign in."""
    state: tuple[StatePath, ...]
    """What it must be able to write under a sandbox. Its journal is in the first."""
    clues: tuple[Clue, ...]
    """In the order in which the program prefers them."""
    kind: ProviderKind = "acp"
    """Which adapter runs it. Only a program with a protocol of its own has another."""
    tested: tuple[str, ...] = ()
    """Each `package@version` that `make test-agents` runs, newest first. With none, it is called untried."""
    other_names: tuple[str, ...] = ()
    """Further programs and packages that start it."""
    settings: tuple[StatePath, ...] = ()
    """Files among its state that name commands for it to run, which a child must not plant."""
    doubts: tuple[tuple[Clue, str], ...] = ()
    """Sign-ins that may no longer work, each with what to tell the user."""
    choices: tuple[str, ...] = ()
    """Models worth giving to the router, cheapest first."""
    reasoning: tuple[str, ...] = ()
    """The levels that it accepts, lowest first. With none, it has those that the provider lists."""
    key_variable: str = ""
    base_variable: str = ""
    """Where it expects what a provider's `api_key_env` and `api_base` name."""
    env: Env = field(default_factory=dict)
    """Defaults that suit a run in a lane."""
    journal: type[Journal] = Journal
    """Reads its spending while it works. Without one, only what it reports over ACP is counted."""
    resume: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """For an ACP agent: the arguments that open `{session}` for a person, from each major version on.

    Without them, `twokey attach` says that it can't.
    """
    quirks: Quirks = field(default_factory=Quirks)

    def signed_in(self, env: Env) -> SignIn | None:
        return next((clue.means for clue in self.clues if clue.found(env)), None)

    def doubt(self, env: Env) -> str:
        return next((words for clue, words in self.doubts if clue.found(env)), "")

    def journal_of(self, session: str, env: Env) -> Journal:
        return self.journal(self.state[0].path(env), session)

    @property
    def names(self) -> frozenset[str]:
        packages = (package.rpartition("@")[0] for package in self.tested)
        return frozenset((self.command[0], *packages, *self.other_names))
