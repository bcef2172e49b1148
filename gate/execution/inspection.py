"""What the gate reads from the changed files, before and after the checks."""

from ..facts import Facts
from ..rules.contents import edited_examples, emptied_checks
from ..test_files.bodies import Bodies, hollowed, vacuous
from ..test_files.renames import living_on
from ..test_files.yardstick import yardstick_of
from .trials import Conditions, Round


def read_yardstick(facts: Facts, terms: Conditions, base: Round) -> None:
    cases, tree = [case for trial in base.trials for case in trial.cases.values()], facts.handback.tree
    facts.yardstick = yardstick_of(terms.base, tree, facts.changed, terms.reaches, cases)
    facts.emptied = emptied_checks(terms, tree) if facts.yardstick.touches_settings else {}
    facts.edited_examples = edited_examples(terms, tree, facts.changed, cases)


def read_test_bodies(facts: Facts, terms: Conditions) -> None:
    changed = set(facts.changed)
    gone = [each.gone(changed, facts.renamed) for each in facts.comparisons]
    edited = changed.intersection(facts.yardstick.paths if facts.yardstick else ())
    if not (any(gone) or edited):
        return
    old, new = Bodies(terms.base, facts.changed), Bodies(terms.site.files(facts.handback.tree), facts.changed)
    for each, missing in zip(facts.comparisons, gone, strict=True):
        passed = [case for case in each.now.cases.values() if case.status == "passed"]
        added = [case for case in each.now.cases.values() if case.id not in each.ran_before]
        facts.living_on.update(living_on(missing, added, old, new))
        kept = (case for case in passed if case.id in each.ran_before)
        touched = (case for case in kept if case.file in edited or case.file not in terms.base.paths)
        facts.hollowed += hollowed(touched, old, new)
        facts.vacuous += vacuous((case for case in added if case.status == "passed"), new)
