"""The proposal for work that a person or another agent has done already, and that is only to be judged."""

from collections.abc import Sequence
from dataclasses import replace

from ..domain.errors import UserError
from ..domain.forge import quoted
from ..domain.terms import Origin, Proposal
from ..domain.text import clip, one_line
from ..planning.plans import plan_from
from ..store.store import Store
from ..workspace.git import fields
from ..workspace.repo import Repo
from ..workspace.site import Site
from .proposal import Options, propose
from .questions import sides_of
from .starting_point import WORKTREE

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_MOST_COMMITS = 50
_LONGEST_BACKGROUND = 20_000


def propose_existing(
    site: Site,
    store: Store,
    revisions: str | None,
    checks: Sequence[str],
    tags: Sequence[str],
    options: Options,
    origin: Origin,
) -> Proposal:
    repo = site.repo
    base, newer = (_fork_point(repo), WORKTREE) if revisions is None else sides_of(repo, revisions)
    tree = repo.snapshot_worktree() if newer == WORKTREE else repo.tree_of(newer)
    if tree == repo.tree_of(base):
        what = f"Your files are the same as {base[:10]}" if revisions is None else f"{revisions!r} is empty"
        raise UserError(
            f"{what}, so there is nothing to verify. Name a range that holds a change: HEAD~1..HEAD."
        )
    what = one_line(revisions, 80) if revisions else f"the work on {repo.branch() or 'the detached HEAD'}"
    written = {
        "goal": f"Verify {what}",
        "background": _messages(repo, base, "HEAD" if newer == WORKTREE else newer),
        "tags": list(tags),
        "checks": list(checks) or None,
        "by_hand": True,
    }
    plan = plan_from(written, "The work to verify")
    site = replace(site, config=site.config.but(cluster=None))
    options = replace(options, start=base, cluster=None)
    proposal = propose(site, store, plan, options, origin, guess_tags=False)
    return proposal.but(existing=tree)


def _fork_point(repo: Repo) -> str:
    """Where the branch left the default one. On that branch itself, it is the last commit that was pushed."""
    git, head = repo.objects, repo.head()
    named = git.text("for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD").split()
    own = git.maybe("config", "init.defaultBranch")
    names = [ref.split("/", 3)[-1] for ref in named] + [*filter(None, [own]), *_USUAL_DEFAULTS]
    for name in names:
        copies = git.text("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{name}").split()
        local = repo.find_commit(f"refs/heads/{name}")
        if local and (name != repo.branch() or not copies):
            copies.append(local)
        if copies and (fork := git.maybe("merge-base", head, *copies)):
            return fork
    return head


def _messages(repo: Repo, base: str, tip: str) -> str:
    """What the work is meant to do, for a second opinion."""
    options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--reverse", "--format=%B")
    messages = fields(repo.objects.attempt("log", *options, f"-{_MOST_COMMITS}", f"{base}..{tip}", "--").out)
    if not messages:
        return ""
    return clip("\n\n".join(["Its commits say:", *map(quoted, messages)]), _LONGEST_BACKGROUND)
