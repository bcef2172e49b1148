"""Running git."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..domain.errors import TwokeyError, UserError

LOCATING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)

_PLAIN = {"LC_ALL": "C", "LANGUAGE": "C", "GIT_OPTIONAL_LOCKS": "0"}

OWN_WORK = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
"""Settings for twokey's bookkeeping, which must not set off the user's hooks or daemons."""

OWN_INDEX = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    "index.sparse=false",
    "submodule.recurse=false",
)
"""Settings for an index of twokey's own, which is always whole."""


class GitError(TwokeyError):
    pass


class Ran(NamedTuple):
    code: int
    out: bytes
    err: str


def name(raw: bytes) -> str:
    """A path or other text from git. Bytes that are not UTF-8 become escapes."""
    return raw.decode("utf-8", "backslashreplace")


def raw_name(path: str) -> bytes:
    """The bytes that `name` made this path from."""
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda match: bytes.fromhex(match[1].decode()), os.fsencode(path))


def argument(path: str) -> str:
    """A path from `name`, as git and the file system know it."""
    return os.fsdecode(raw_name(path))


def fields(raw: bytes) -> list[str]:
    """The items of `-z` output."""
    return name(raw).split("\0")[:-1]


def forget_outer_repository() -> None:
    """Drop the variables by which a calling hook or alias would redirect every git command."""
    for variable in LOCATING_VARIABLES:
        os.environ.pop(variable, None)


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    config: tuple[str, ...] = OWN_WORK

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def with_config(self, *settings: str) -> "Git":
        return replace(self, config=self.config + settings)

    def with_index(self, index: Path) -> "Git":
        return self.with_env(GIT_INDEX_FILE=str(index)).with_config(*OWN_INDEX)

    def in_english(self) -> "Git":
        """For a command whose messages are read."""
        return self.with_env(LANGUAGE="en")

    def as_user(self) -> "Git":
        """With the user's hooks and settings in force, and their locale."""
        locale = {name: os.environ.get(name, "") for name in ("LC_ALL", "LANGUAGE")}
        return replace(self, env={**locale, **self.env}, config=())

    def attempt(self, *args: str, stdin: bytes = b"") -> Ran:
        settings = [part for setting in self.config for part in ("-c", setting)]
        try:
            ran = subprocess.run(
                ["git", "-C", str(self.folder), *settings, *args],
                input=stdin,
                capture_output=True,
                env={**os.environ, **_PLAIN, **self.env},
                check=False,
            )
        except FileNotFoundError:
            raise UserError("git was not found. Install git 2.39 or newer and put it on PATH.") from None
        return Ran(ran.returncode, ran.stdout, name(ran.stderr).strip())

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        ran = self.attempt(*args, stdin=stdin)
        if ran.code:
            raise GitError(f"git {args[0]} failed: {ran.err or name(ran.out).strip()}")
        return ran.out

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return name(self.run(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output, or None if the command fails."""
        ran = self.attempt(*args)
        return None if ran.code else name(ran.out).removesuffix("\n")

    def path(self, inside: str) -> Path:
        """Where git keeps one of its own files, such as `index` or `hooks`."""
        found = self.run("rev-parse", "--path-format=absolute", "--git-path", inside)
        return Path(os.fsdecode(found.removesuffix(b"\n")))


def ignore_rules(git: Git, paths: Sequence[str]) -> dict[str, str]:
    """For each of the paths that is ignored and not tracked: the rule, as in "`*.sql` in .gitignore:3"."""
    inside = [path for path in paths if not path.startswith(("/", "../", ":")) and "\0" not in path]
    names = b"".join(raw_name(path) + b"\0" for path in inside)
    rows = fields(git.attempt("check-ignore", "-z", "--verbose", "--stdin", stdin=names).out) if names else []
    return {
        path: f"`{pattern}` in {source}:{line}"
        for source, line, pattern, path in zip(rows[::4], rows[1::4], rows[2::4], rows[3::4], strict=True)
        if not pattern.startswith("!")
    }
