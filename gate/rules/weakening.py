"""Rules on whether the checks still mean what they meant on the base."""

from collections.abc import Iterator

from ...domain.text import count, one_line
from ..execution.comparison import Comparison
from ..facts import Facts
from ..runners.results import Case
from ..test_files.paths import is_paired_output, is_test_code
from ..test_files.yardstick import shadows_runner
from ..wording import listed
from .contents import outside_links
from .rule import Sign, rule


@rule("test_gone", "review", "A test that ran, on the base or in one lane, no longer does")
def test_gone(facts: Facts) -> Iterator[Sign]:
    for each in _complete(facts):
        if gone := _gone(facts, each):
            yield _about_tests(facts, gone, f"{count(len(gone), 'test')} of the base no longer ran")
    if deleted := _deleted_unseen(facts):
        message = f"{listed(deleted)} is deleted, and no check reports test by test what still runs."
        yield Sign(message, deleted[0])


@rule("test_skipped", "review", "A test that ran on the base is skipped or expected to fail")
def test_skipped(facts: Facts) -> Iterator[Sign]:
    for each in _complete(facts):
        if each.skipped:
            yield _about_tests(facts, each.skipped, "Ran on the base, but now skipped or expected to fail")


@rule(
    "test_emptied",
    "review",
    "A test has lost all its assertions, returns at once, or only logs or catches their failure; "
    "a Go table without subtests has lost a row",
)
def test_emptied(facts: Facts) -> Iterator[Sign]:
    if facts.hollowed:
        yield _about_tests(facts, facts.hollowed, "Lost every assertion that can fail, or a row of its table")


@rule(
    "check_emptied",
    "review",
    "A script can no longer fail, or lost a command, an assertion or `set -e` and gained none",
)
def check_emptied(facts: Facts) -> Iterator[Sign]:
    named = {each.check.run for each in facts.comparisons if facts.emptied and _gone(facts, each)}
    for command, lost in facts.emptied.items():
        # Where tests are lost with the commands, their names say more.
        if lost and command in named:
            continue
        path = facts.yardstick.paths[0] if facts.yardstick else None
        check = f"`{one_line(command, 120)}`"
        if lost:
            yield Sign(f"{check} no longer depends on {listed(f'`{each}`' for each in lost)}.", path)
        else:
            yield Sign(f"Nothing that {check} runs can fail any more.", path)


@rule("example_changed", "review", "An example that runs as a test, such as a doctest, was edited")
def example_changed(facts: Facts) -> Iterator[Sign]:
    for path in facts.edited_examples:
        yield Sign(f"An example that runs as a test was changed or removed in {one_line(path)}.", path)


@rule("runner_shadowed", "review", "A new file is named as a test runner")
def runner_shadowed(facts: Facts) -> Iterator[Sign]:
    base = facts.yardstick.base if facts.yardstick else None
    if shadows := [path for path in facts.changed if base and shadows_runner(path, base)]:
        yield Sign(f"{listed(shadows)} can take the place of a test runner.", shadows[0])


@rule("outside_link", "review", "A new symbolic link leaves the repository", reads_files=True)
def outside_link(facts: Facts) -> Iterator[Sign]:
    if links := outside_links(facts.repo, facts.handback.tree, facts.handback.files):
        message = f"{listed(links)} links out of the repository, to something that would not be committed."
        yield Sign(message, links[0])


def _complete(facts: Facts) -> Iterator[Comparison]:
    """A run that broke off has lost its tests too, and that is already said."""
    for each in facts.comparisons:
        broke_off = each.now.run.timed_out or each.check.run in each.new_failures
        if not (broke_off or each.lost_results or each.blocked):
            yield each


def _gone(facts: Facts, each: Comparison) -> list[Case]:
    return [case for case in each.gone(set(facts.changed), facts.renamed) if case.id not in facts.living_on]


def _deleted_unseen(facts: Facts) -> list[str]:
    """With results test by test, those say what is gone."""
    blind = [each for each in facts.comparisons if each.terms.reaches[each.index].runs_code]
    if not blind or any(each.now.cases for each in blind) or not all(each.holds for each in blind):
        return []
    stems = blind[0].terms.base.stems
    removed = (file.path for file in facts.handback.files if file.status == "deleted")
    return [path for path in removed if is_test_code(path) or is_paired_output(path, stems)]


def _about_tests(facts: Facts, cases: list[Case], message: str) -> Sign:
    path = next((case.file for case in cases if case.file in facts.changed), None)
    return Sign(f"{message}: {listed(case.id for case in cases)}.", path)
