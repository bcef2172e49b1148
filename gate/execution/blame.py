"""Deciding which failures of a round are not the change's."""

from dataclasses import replace
from functools import cache, cached_property

from ..facts import Facts
from ..syntax.change import decoded
from .causes import Causes, Outside, ends_in_assertion
from .comparison import Comparison
from .obstacles import obstacle
from .trials import Conditions, Round

_MOST_ADDED = 2_000_000


class Blame:
    """Its methods may run git and look at the disk."""

    def __init__(self, facts: Facts, terms: Conditions) -> None:
        self._facts, self._terms = facts, terms

    def compared(self, base: Round, now: Round) -> list[Comparison]:
        """A cause counts as outside only if it stops the base too, or is the disk."""
        comparisons = [
            Comparison(self._terms, index, base.trial(index), trial) for index, trial in enumerate(now.trials)
        ]
        if now.passed:
            return comparisons
        on_base = self._subjects(base)
        for each in list(comparisons):
            outside = {
                failure: cause
                for failure, cause in self._causes.of_failures(each.now).items()
                if cause.kind == "disk" or (cause.kind, cause.subject) in on_base
                if cause.kind == "disk" or not ends_in_assertion(each.now, failure)
                if not (each.now.passing and each.is_known(failure))
            }
            comparisons[each.index] = replace(each, outside=outside)
        return comparisons

    def of_setup(self, base: Round, now: Round) -> Outside | None:
        """The base's setup may have come from the cache, so it says nothing of the network."""
        cause = self._causes.of_text(now.setup.output) if now.setup and not now.setup.passed else None
        return cause if cause and (not base.trials or cause.kind in ("disk", "network")) else None

    def machine_changed(self, base: Round, now: Round) -> bool:
        """Whether something outside the tree stops one of the two rounds and not the other."""

        def cannot_start(round: Round) -> bool:
            return not round.trials or any(
                obstacle(each, self._terms) == "cannot_start" for each in round.trials
            )

        if base.passed and now.passed:
            return False
        return self._subjects(base) != self._subjects(now) or (cannot_start(base) and not cannot_start(now))

    def _subjects(self, round: Round) -> set[tuple[str, str]]:
        causes = (cause for trial in round.trials for cause in self._causes.of_failures(trial).values())
        return {(cause.kind, cause.subject) for cause in causes if cause.kind != "disk"}

    @cached_property
    def _causes(self) -> Causes:
        return Causes(self._terms, cache(self._added_text))

    def _added_text(self) -> str:
        added = []
        for file in self._facts.change.files.values():
            lines = decoded(file.new_content).split("\n")
            added += [line for number, line in enumerate(lines, 1) if number in file.added]
        return "\n".join(added)[:_MOST_ADDED]
