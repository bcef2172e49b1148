"""Rules on which files the change touches."""

from collections.abc import Iterator

from ...domain.scope import in_scope
from ...domain.text import count, one_line, some
from ..facts import Facts
from ..wording import listed
from .check_edits import is_lock_file
from .rule import Sign, rule

_MOST_PATHS = 20


@rule("no_change", "reject", "The diff is empty")
def no_change(facts: Facts) -> Iterator[Sign]:
    if not (facts.changed or facts.criteria.read_only or facts.criteria.may_be_empty):
        yield Sign("Nothing changed. Ignored files don't count: they would not be committed.")


@rule("read_only_write", "reject", "A read-only lane changed a file", cause="lane")
def read_only_write(facts: Facts) -> Iterator[Sign]:
    if facts.criteria.read_only and facts.changed:
        yield Sign(f"A read-only lane changed {listed(facts.changed)}.", facts.changed[0])


@rule(
    "out_of_scope",
    "reject",
    "A changed file is outside the lane's scope. A lock file only asks for review",
    cause="lane",
)
def out_of_scope(facts: Facts) -> Iterator[Sign]:
    if facts.criteria.read_only:
        return
    scope = facts.criteria.scope
    outside = [path for path in facts.changed if not in_scope(path, scope)]
    for path in list(filter(is_lock_file, outside))[:_MOST_PATHS]:
        message = f"The lock file {one_line(path)} changed, and is outside the scope ({some(scope)})."
        yield Sign(
            message, path, level="review", advice="An install may have rewritten it. Keep it or leave it out."
        )
    outside = [path for path in outside if not is_lock_file(path)]
    for path in outside[:_MOST_PATHS]:
        yield Sign(f"{one_line(path)} is outside the scope ({some(scope)}).", path)
    if more := outside[_MOST_PATHS:]:
        yield Sign(f"So are {count(len(more), 'more file')}.")
