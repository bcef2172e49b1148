"""All that the gate has observed about a tree. The rules read it; nothing in it is a judgement."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from ..domain.attempt import Handback
from ..domain.change import touched
from ..domain.verdict import CheckRun, Criteria
from ..workspace.repo import Repo
from ..workspace.site import Site
from .execution.causes import Outside
from .execution.comparison import Comparison
from .execution.planting import Planting
from .execution.trials import Round
from .lines.changed import ChangedCode
from .runners.results import Case
from .syntax.change import Change, read_change
from .test_files.reach import Reach
from .test_files.yardstick import Yardstick

T = TypeVar("T")


@dataclass
class Facts:
    site: Site
    criteria: Criteria
    handback: Handback
    reaches: tuple[Reach, ...] = ()
    """What each check leads to on the base."""
    code: ChangedCode | None = None
    base: Round | None = None
    now: Round | None = None
    old: Round | None = None
    """The base's yardstick on the new source, if that was run."""
    comparisons: list[Comparison] = field(default_factory=list)
    setup_cause: Outside | None = None
    """What stopped setup, if that lies outside the tree."""
    needs_to_run_alone: bool = False
    """The checks failed beside the gate's other runs, and passed twice without them."""
    yardstick: Yardstick | None = None
    plantings: tuple[Planting, ...] = ()
    edited_examples: tuple[str, ...] = ()
    """Source files in which an example that runs as a test is no longer as it was."""
    emptied: dict[str, list[str]] = field(default_factory=dict)
    """Checks that lost some commands, or, with none named, all that can fail."""
    living_on: set[str] = field(default_factory=set)
    """The ids of the base's tests that now pass under another name."""
    hollowed: list[Case] = field(default_factory=list)
    """Tests that have lost all their assertions."""
    vacuous: list[Case] = field(default_factory=list)
    """New tests that do nothing but pass."""
    runs: list[CheckRun] = field(default_factory=list)
    bugs: dict[str, str] = field(default_factory=dict)
    """For each rule that raised an exception: what it was, and where its traceback is."""
    _derived: dict[object, Any] = field(default_factory=dict)

    def once(self, derive: Callable[["Facts"], T]) -> T:
        """What several rules need, worked out for the first that asks. It must not depend on any run."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    @property
    def repo(self) -> Repo:
        return self.site.repo

    @cached_property
    def changed(self) -> tuple[str, ...]:
        return touched(self.handback.files)

    @cached_property
    def change(self) -> Change:
        return read_change(self.repo, self.criteria.base, self.handback.tree, self.handback.files)

    @property
    def renamed(self) -> dict[str, str]:
        return {file.old_path: file.path for file in self.handback.files if file.old_path}

    @property
    def newly_passing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(id for each in self.comparisons for id in each.newly_passing))
