"""The gate: judges a tree against frozen criteria."""

import asyncio
import time
from collections.abc import Mapping, Sequence

from ..domain.activity import Tell
from ..domain.attempt import Handback
from ..domain.verdict import BaseResult, Criteria, Finding, GateStep, Judgement, decide
from ..workspace.site import Site
from ..workspace.threads import in_thread
from ..workspace.trees import Conflict, changes, combine
from . import wording
from .execution.base import BaseRuns
from .execution.preflight import may_never_start
from .execution.stage import OnStep, untold, unwatched
from .execution.steps import Steps
from .execution.subset import Lanes, smallest_failing
from .execution.trials import Conditions
from .facts import Facts
from .lines.changed import changed_code
from .lines.evidence import with_line_evidence
from .rules.claims import bad_evidence, claim_mismatch, marks
from .rules.registry import findings_in_files, findings_of, worst_first
from .rules.rule import Rule
from .rules.scope import no_change, out_of_scope, read_only_write
from .test_files.reach import reach_of

_MOST_NAMED = 500
_CANNOT_START = ("cannot_start", "base_setup_failed", "outside_cause")


class Gate:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._started_at = time.time()
        self._reading = asyncio.Lock()

    async def warm(self, criteria: Criteria, tell: Tell = untold) -> tuple[str, ...]:
        """Run the checks on the base, unless that has been done. Gives the tests that fail there."""
        if not criteria.checks:
            return ()
        base = await BaseRuns(await self.conditions(criteria), tell=tell).round(self._started_at)
        return tuple(dict.fromkeys(id for trial in base.trials for id in trial.failing))

    async def base_result(self, criteria: Criteria, tell: Tell = untold) -> BaseResult:
        if not criteria.checks:
            return BaseResult()
        await self.warm(criteria, tell)
        facts, findings = await self._on_base(criteria)
        runs = (run for run in facts.runs if run.step != "setup" or not run.passed)
        return BaseResult(runs=tuple(runs), findings=tuple(findings))

    async def preflight(self, criteria: Criteria) -> Judgement | None:
        """An `unverified` judgement of the base, if no edit could make setup or a check start."""
        if not (criteria.checks and await may_never_start(await self.conditions(criteria))):
            return None
        facts, findings = await self._on_base(criteria)
        if not any(finding.kind in _CANNOT_START for finding in findings):
            return None
        return Judgement(
            tree=facts.handback.tree,
            verdict=decide(findings),
            findings=tuple(findings),
            runs=tuple(facts.runs),
        )

    async def _on_base(self, criteria: Criteria) -> tuple[Facts, list[Finding]]:
        """The checks on the base, and what keeps them from telling anything."""
        terms = await self.conditions(criteria.but(shared_checks=()))
        facts = Facts(self.site, terms.criteria, Handback(tree=terms.base_tree), terms.reaches)
        await (await self._steps(facts, terms, unwatched)).checks_alone()
        return facts, [finding for finding in findings_of(facts) if finding.is_inconclusive]

    async def judge(self, criteria: Criteria, handback: Handback, on_step: OnStep = unwatched) -> Judgement:
        terms = await self.conditions(criteria) if criteria.checks else None
        facts = Facts(self.site, criteria, handback, terms.reaches if terms else ())
        looked = "files within scope" if criteria.scope else "twokey read the diff"
        on_step(_ended(looked, facts, no_change, out_of_scope, read_only_write))
        if facts.changed:
            facts.code = await in_thread(lambda: changed_code(facts.repo, handback.tree, facts.change))
        reading = asyncio.ensure_future(in_thread(findings_in_files, facts))
        try:
            if terms and not (criteria.read_only and facts.changed):
                await (await self._steps(facts, terms, on_step)).run()
        finally:
            await asyncio.wait([reading])
        suspicions = reading.result()
        if handback.claim:
            on_step(_ended("the agent's reported files and results", facts, claim_mismatch, bad_evidence))
        return self._judgement(facts, worst_first([*findings_of(facts), *suspicions]))

    async def failing_subset(self, criteria: Criteria, trees: Mapping[str, str]) -> Lanes:
        """Of lanes that conflict or fail together, the fewest that do."""
        repo, answers = self.site.repo, dict[frozenset[str], bool]()

        async def merged(lanes: Sequence[str]) -> str | None:
            try:
                return await in_thread(
                    combine, repo, criteria.base, [trees[name] for name in trees if name in lanes]
                )
            except Conflict:
                return None

        async def conflict(lanes: Lanes) -> bool:
            return await merged(lanes) is None

        if len(trees) < 2 or await conflict(tuple(trees)):
            return await smallest_failing(list(trees), conflict)
        broken = await self._broken(criteria, await merged(list(trees)))

        async def fails(lanes: Lanes) -> bool:
            if (key := frozenset(lanes)) not in answers:
                answers[key] = not broken.isdisjoint(await self._broken(criteria, await merged(lanes)))
            return answers[key]

        # Where only the base's own failures remain, no lane is more to blame than another.
        return await smallest_failing(list(trees), fails) if broken else tuple(trees)

    async def _broken(self, criteria: Criteria, tree: str | None) -> set[str]:
        """What fails on a tree that did not fail on the base."""
        if tree is None or not criteria.checks:
            return set()
        files = await in_thread(changes, self.site.repo, criteria.base, tree)
        facts = Facts(self.site, criteria, Handback(tree=tree, files=files))
        steps = await self._steps(facts, await self.conditions(criteria), unwatched)
        await steps.checks_alone()
        if not facts.comparisons:
            return {"setup"} if steps.base.trials else set()
        silent = {each.check.run for each in facts.comparisons if each.lost_results}
        return silent | {failure for each in facts.comparisons for failure in each.new_failures}

    async def _steps(self, facts: Facts, terms: Conditions, on_step: OnStep) -> Steps:
        base_runs = BaseRuns(terms, on_step)
        return Steps(facts, terms, base_runs, await base_runs.round(self._started_at), on_step)

    async def conditions(self, criteria: Criteria) -> Conditions:
        def read() -> Conditions:
            repo, base = self.site.repo, criteria.base
            files = self.site.files(base)
            reaches = tuple(reach_of(check.run, files) for check in criteria.checks)
            return Conditions(self.site, criteria, files, repo.tree_of(base), reaches)

        async with self._reading:
            return await in_thread(read)

    def _judgement(self, facts: Facts, findings: list[Finding]) -> Judgement:
        verdict = decide(findings)
        # The gap goes into a brief, which never shows where the user's checkout is.
        gap = (
            wording.gap(facts, findings).replace(f"{self.site.repo.root}/", "")
            if verdict == "rejected"
            else ""
        )
        judgement = Judgement(
            tree=facts.handback.tree,
            verdict=verdict,
            findings=tuple(findings),
            runs=tuple(facts.runs),
            marks=marks(facts),
            verified=tuple(wording.verified(facts, findings)),
            uncertain=tuple(wording.uncertain(facts)),
            tests_passed=len({id for each in facts.comparisons for id in each.now.passing}),
            newly_passing=facts.newly_passing[:_MOST_NAMED],
            gap=gap,
        )
        return with_line_evidence(judgement, facts)


def _ended(name: str, facts: Facts, *rules: Rule) -> GateStep:
    return GateStep(name=name, status="failed" if any(rule.holds_up(facts) for rule in rules) else "passed")
