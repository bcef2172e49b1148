"""From a plan to a proposal: every check that can be made before anything starts, and what is then frozen."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from ..domain.delegation import Delegation
from ..domain.dial import Dial
from ..domain.errors import UserError
from ..domain.plan import Check, Lane, Plan, contenders
from ..domain.project import Project, load_project
from ..domain.requests import MarkKnown
from ..domain.route import Choice, Wish
from ..domain.secrets import Secrets
from ..domain.settings import Config
from ..domain.terms import Origin, Proposal, Terms
from ..domain.text import mask, one_line, storable
from ..planning.briefs import mention_of
from ..planning.problems import check_problems, scope_problems, wording_problems
from ..planning.suggest import infer_tags
from ..store.store import Store
from ..workspace.placing import unmatched
from ..workspace.repo import Repo
from ..workspace.site import Site
from .brief_rules import adopted
from .routing.choosing import choose
from .routing.needs import HAND_CHOICE, first_need
from .starting_point import WORKTREE, starting_point


@dataclass(frozen=True)
class Options:
    wish: Wish = field(default_factory=Wish)
    attempts: int | None = None
    budget_usd: float | None = None
    timeout_s: float | None = None
    no_check: bool = False
    start: str | None = None
    """A commit or a delegation to start from, or `worktree` for the user's uncommitted edits."""
    cluster: str | None = None
    second_opinion: bool | None = None
    routing: Dial | None = None
    suggested_checks: bool = False
    """The plan's checks are twokey's guess, which a recheck replaces with those of `twokey.toml`."""


def propose(
    site: Site,
    store: Store,
    plan: Plan,
    options: Options,
    origin: Origin,
    earlier: Delegation | None = None,
    *,
    guess_tags: bool = True,
) -> Proposal:
    repo, config = site.repo, site.config
    head, project = repo.head(), load_project(repo.root)
    site.level  # noqa: B018 (it raises if a required sandbox is missing)
    base, stacked_on, warning = starting_point(repo, store, head, options.start)
    warnings = [*filter(None, [warning]), *unmatched(repo.root, project.preparation)]
    untagged = tuple(lane.name for lane in plan.lanes if not plan.tags_of(lane))
    plan = _from_root(plan, repo.root)
    plan = _completed(plan, project, options, _folders(repo, base, plan))
    if guess_tags:
        plan = _tagged(plan)
    lenient = origin == "mcp" or (earlier is not None and earlier.proposal.origin == "mcp")
    warnings += _checked(plan, lenient) + _carried_whole(
        plan, repo, config.secrets_in(repo.root, project.preparation)
    )
    proposal = Proposal(
        origin=origin,
        repo=str(repo.root),
        git_dir=str(repo.git_dir),
        branch=repo.branch(),
        head=head,
        base=base,
        from_worktree=options.start == WORKTREE and base != head,
        stacked_on=stacked_on,
        plan=plan,
        terms=_terms(config, project, plan, options, adopted(store, str(repo.git_dir))).but(
            inferred_tags=earlier.terms.inferred_tags if earlier and not untagged else untagged
        ),
        warnings=tuple(warnings),
    )
    if proposal.terms.cluster:
        from .cluster.link import routing_on

        config = routing_on(proposal.terms.cluster, config)
    return proposal.but(routes=_first_routes(store, config, proposal))


def checked_revision(store: Store, config: Config, d: Delegation, plan: Plan) -> Plan:
    """A revised plan, held to the same rules as the first."""
    repo = Repo(Path(d.proposal.repo), Path(d.proposal.git_dir))
    plan = plan.but(
        checks=d.plan.checks if plan.checks is None else plan.checks, tags=plan.tags or d.plan.tags
    )
    plan = _from_root(plan, repo.root)
    plan = _tagged(_completed(plan, Project(), Options(), _folders(repo, d.base, plan)))
    _checked(plan, d.proposal.origin == "mcp")
    _carried_whole(plan, repo, config.secrets_in(repo.root, d.terms.preparation))
    _first_routes(store, config, d.proposal.but(plan=plan))
    return plan


def with_todays_settings(site: Site, d: Delegation, checks: Sequence[Check]) -> tuple[Plan, Terms]:
    """For a recheck. What the user chose for this delegation stays, unless `checks` replace theirs."""
    repo, config, plan = site.repo, site.config, d.plan
    project, unchecked = load_project(repo.root), not any(map(plan.checks_of, plan.lanes))
    if checks:
        lanes = tuple(lane if lane.read_only else lane.but(checks=None) for lane in plan.lanes)
        plan = plan.but(checks=tuple(checks), lanes=lanes)
    elif (d.terms.default_checks or unchecked) and (default := project.checks.get("default")):
        plan = plan.but(checks=default)
    _carried_whole(plan, repo, config.secrets_in(repo.root, project.preparation))
    today = _terms(config, project, plan, Options(), ())
    granted = (ask.request for ask in d.asks if ask.settled and ask.settled.ok)
    marked = [test for request in granted if isinstance(request, MarkKnown) for test in request.tests]
    return plan, d.terms.but(
        check_timeout_s=today.check_timeout_s,
        preparation=today.preparation,
        known_failures=tuple(dict.fromkeys((*today.known_failures, *marked))),
        require_tested=today.require_tested,
        mutation_budget=today.mutation_budget,
        default_checks=today.default_checks if checks or unchecked else d.terms.default_checks,
    )


def _from_root(plan: Plan, root: Path) -> Plan:
    """Agents write scopes as absolute paths. Under a root such as `/app`, one can't be told from `app/`."""
    prefix = f"{root}/".lstrip("/")
    if len(root.parts) < 3 or (root / prefix).exists():
        return plan

    def inside(glob: str) -> str:
        return "**" if glob.rstrip("/") == prefix[:-1] else glob.removeprefix(prefix)

    return plan.but(lanes=tuple(lane.but(scope=tuple(map(inside, lane.scope))) for lane in plan.lanes))


def _folders(repo: Repo, base: str, plan: Plan) -> set[str]:
    """The scopes that look like files but are folders, such as `conf.d`."""
    names = {glob for lane in plan.lanes for glob in lane.scope if "." in glob.rpartition("/")[2][1:]}
    names = {name for name in names if "\n" not in name and "*" not in name}
    if not names:
        return set()
    asked = "".join(f"{base}:{name}\n" for name in names).encode(errors="replace")
    kinds = repo.objects.run("cat-file", "--batch-check=%(objecttype)", stdin=asked).split(b"\n")
    return {name for name, kind in zip(names, kinds, strict=False) if kind == b"tree"}


def _completed(plan: Plan, project: Project, options: Options, folders: set[str]) -> Plan:
    def complete(lane: Lane) -> Lane:
        lane = lane.overridden(options.wish)
        provider = lane.provider or os.environ.get("TWOKEY_PROVIDER") or None
        scope = tuple(f"{glob}/" if glob in folders else glob for glob in lane.scope)
        return lane.but(provider=provider, scope=scope, checks=None if options.no_check else lane.checks)

    checks = project.checks.get("default") or None if plan.checks is None else plan.checks
    return plan.but(lanes=tuple(map(complete, plan.lanes)), checks=() if options.no_check else checks)


def _tagged(plan: Plan) -> Plan:
    def guess(lane: Lane) -> Lane:
        return lane.but(tags=infer_tags(" ".join((plan.goal_of(lane), *lane.steps)), lane.scope))

    return plan.but(lanes=tuple(lane if plan.tags_of(lane) else guess(lane) for lane in plan.lanes))


def _checked(plan: Plan, lenient: bool) -> list[str]:
    """Raises for the first problem. Another agent's free-form prompt only gets warnings for its wording."""
    wording = wording_problems(plan)
    for problem in chain(
        () if lenient else wording, scope_problems(plan, unscoped=lenient), check_problems(plan)
    ):
        raise UserError(problem)
    repeats = [lane for lane in plan.lanes if lane.retry_on == "any-failure"]
    return wording + [f"Lane {lane.name} may repeat side effects: {lane.retry_reason}" for lane in repeats]


def _carried_whole(plan: Plan, repo: Repo, secrets: Secrets) -> list[str]:
    """Raises for a check that would not mean, in history or in a lane's folder, what it says here."""
    root = mention_of(str(repo.root)).pattern
    checks = list(chain(plan.checks or (), *(lane.checks or () for lane in plan.lanes)))
    for report in (check.report for check in checks if check.report):
        _refuse_report_elsewhere(report)
    warnings = []
    for command in dict.fromkeys(check.run for check in checks):
        shown = one_line(mask(command, secrets), 100)
        if mask(command, secrets) != command:
            raise UserError(
                f"The check `{shown}` holds {_secret_in(command, secrets)}, which history never keeps."
                " Have the check read it from a variable or a file. A provider's key never reaches a check."
            )
        if storable(command) != command:
            raise UserError(f"The check `{shown}` is not valid UTF-8. Write such bytes with printf.")
        if re.search(rf"\b(cd|pushd) +[\"']?{root}", command):
            raise UserError(
                f"The check `{shown}` goes into your own checkout, so it would not test the change."
                " Checks start at the root of the changed files: write its paths from there."
            )
        if re.search(rf"\s[\"']?{root}", command):
            warnings.append(f"The check `{shown}` names your own checkout, which won't hold the change.")
    written = "\n".join([plan.goal, plan.background, *plan.constraints, *map(repr, plan.lanes)])
    if mask(written, secrets) != written:
        found = _secret_in(written, secrets)
        warnings.append(f"The plan holds {found}. History and the agent get [masked] in its place.")
    return warnings


def _refuse_report_elsewhere(report: str) -> None:
    """The gate removes old reports before each run: in a folder of the user's, every XML file."""
    path = Path(report.removeprefix("file://"))
    if ".." in path.parts or (path.is_absolute() and (path.suffix != ".xml" or path.is_dir())):
        raise UserError(
            f"The report {one_line(report, 200)!r} is outside the changed files, and what it names is removed"
            " before each run of its check. Write it from the repository's root, such as build/test-results."
        )


def _secret_in(text: str, secrets: Secrets) -> str:
    names = (name for value, name in secrets.items() if value in text)
    return next((f"the value of {name}" for name in names), "what looks like a key")


def _terms(config: Config, project: Project, plan: Plan, options: Options, rules: tuple[str, ...]) -> Terms:
    default = project.checks.get("default")
    return Terms(
        attempts=options.attempts or config.attempts_at(options.routing),
        routing=options.routing,
        default_checks=options.suggested_checks or (bool(default) and plan.checks == default),
        timeout_s=options.timeout_s or config.timeout_s,
        check_timeout_s=config.check_timeout_s,
        budget_usd=options.budget_usd or config.budget_usd,
        max_lanes=project.max_lanes,
        preparation=project.preparation,
        known_failures=tuple(dict.fromkeys(project.known_failures + plan.known_failures)),
        rules=tuple(dict.fromkeys(project.rules + rules)),
        preferred_provider=project.provider if project.provider in config.providers else None,
        second_opinion=config.second_opinion if options.second_opinion is None else options.second_opinion,
        cluster=options.cluster or config.cluster,
        require_tested=project.require_tested if plan.require_tested is None else plan.require_tested,
        mutation_budget=config.mutation_budget
        if project.mutation_budget is None
        else project.mutation_budget,
    )


def _first_routes(store: Store, config: Config, proposal: Proposal) -> dict[str, Choice]:
    routes: dict[str, Choice] = {}
    for lane in proposal.plan.lanes:
        need = first_need(proposal, proposal.plan, proposal.terms, lane)
        for fallback in lane.fallbacks:
            choose(store, config, replace(need, wish=fallback))
        for name in contenders(lane):
            choice = HAND_CHOICE if lane.by_hand else choose(store, config, need)
            if choice.route in need.taken:
                fewer = (
                    "remove the pin that applies" if choice.chosen_by == "pin" else "fix fewer route fields"
                )
                raise UserError(
                    f"Lane {lane.name!r} has best_of = {lane.best_of}, but only {len(need.taken)} of the"
                    f" routes can run it. Lower best_of, {fewer}, or add a model."
                )
            routes[name], need = choice, replace(need, taken=(*need.taken, choice.route))
    return routes
