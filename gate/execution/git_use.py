"""What a check asked git about its checkout, read from git's own trace."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from ..runners.runner import Watch

_MOST_TRACES = 20_000
_LONGEST_TRACE = 16_000
_DIFFS = ("diff", "diff-index")
_HISTORY = ("log", "rev-list", "merge-base", "diff-tree")
_TAKE_A_VALUE = ("--diff-filter", "-G", "-S", "-I", "-O", "--output", "--src-prefix", "--dst-prefix")
_BRANCH = re.compile(r"HEAD|@|main|master|(?:origin|upstream|refs)/.+")
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")
_OTHER_COMMIT = re.compile(r"\.\.(?!/)|[~^]\d*$")


class GitUse(NamedTuple):
    at_all: bool = False
    uncommitted: bool = False
    """It compared the files with HEAD. With the change committed, that shows nothing."""
    yes_or_no: bool = False
    """Each such question was only whether anything differs."""
    history: bool = False
    """It looked at other commits. With the change uncommitted, those lack it."""


class _Call(NamedTuple):
    command: str
    words: list[str]
    head: str

    @property
    def operands(self) -> list[str]:
        pairs = pairwise(["", *takewhile("--".__ne__, self.words)])
        return [word for before, word in pairs if not word.startswith("-") and before not in _TAKE_A_VALUE]

    @property
    def starts_at_head(self) -> bool:
        first = "".join(self.operands[:1])
        if _COMMIT_ID.fullmatch(first):
            return self.head.startswith(first)
        return first in ("HEAD", "@")

    @property
    def reads_history(self) -> bool:
        # As in `git diff origin/main HEAD`, or the other way round.
        second = "".join(self.operands[1:2])
        compares_two = self.command in _DIFFS and bool(_BRANCH.fullmatch(second))
        return self.command in _HISTORY or compares_two or any(map(_OTHER_COMMIT.search, self.operands))

    def compares_with_head(self, script: str) -> bool:
        if self.command == "status":
            # Build tools ask for the status to stamp a version or to hash their inputs.
            return "status" in script
        if self.command in ("show", "cat-file"):
            return any(word.startswith("HEAD:") for word in self.operands)
        staged = "--cached" in self.words or "--staged" in self.words
        against_head = staged or self.starts_at_head
        return self.command in _DIFFS and against_head and not self.reads_history

    @property
    def is_yes_or_no(self) -> bool:
        return self.command == "status" or "--exit-code" in self.words or "--quiet" in self.words


def trace_git(watch: Watch) -> None:
    (watch.logs / "git").mkdir()
    watch.env |= {"GIT_TRACE2": str(watch.logs / "git"), "GIT_TRACE2_BRIEF": "1"}


def git_use(watch: Watch, head: str) -> GitUse:
    calls = list(_calls(watch, head))
    questions = [call for call in calls if call.compares_with_head(watch.script)]
    return GitUse(
        at_all=bool(calls),
        uncommitted=bool(questions),
        yes_or_no=all(call.is_yes_or_no for call in questions),
        history=any(call.reads_history for call in calls),
    )


def _calls(watch: Watch, head: str) -> Iterator[_Call]:
    """Those in the checkout itself, and not in a repository that a test has made."""
    ours = os.path.realpath(watch.folder)
    for trace in islice((watch.logs / "git").glob("*"), _MOST_TRACES):
        with suppress(OSError, KeyError, ValueError), trace.open(errors="replace") as file:
            lines = reversed(file.read(_LONGEST_TRACE).splitlines())
            events = dict(line.partition(" ")[::2] for line in lines)
            if events["worktree"].strip("'") == ours:
                command = events["cmd_name"].split()[0]
                words = shlex.split(events["start"])
                yield _Call(command, words[words.index(command) + 1 :], head)
