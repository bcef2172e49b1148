"""What is frozen, beside the plan, when the user approves it."""

from typing import Literal

from .base import Model
from .dial import Dial
from .plan import Plan
from .planning import Commission
from .project import Preparation
from .route import Choice

Kind = Literal["work", "draft", "harden"]
Origin = Literal["cli", "tui", "mcp"]


class Terms(Model):
    attempts: int = 3
    timeout_s: float = 1200
    check_timeout_s: float = 600
    budget_usd: float = 10
    max_lanes: int | None = None
    """The repository's own, lower ceiling."""
    preparation: Preparation = Preparation()
    known_failures: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    preferred_provider: str | None = None
    """The repository's preference: a pin with no tags, below the user's own."""
    second_opinion: bool = False
    cluster: str | None = None
    require_tested: bool = False
    mutation_budget: float = 0
    """Time for line probes, in runs of the checks. 0 turns them off."""
    routing: Dial | None = None
    """None follows the config."""
    default_checks: bool = False
    """The plan's checks are the repository's default ones, so a recheck reads them again."""
    inferred_tags: tuple[str, ...] = ()
    """The lanes whose tags were guessed from their words."""


class Proposal(Model):
    """A checked plan with all that approving it would fix."""

    kind: Kind = "work"
    origin: Origin = "cli"
    caller: str | None = None
    """The name of the agent that asked, over MCP."""
    repo: str
    git_dir: str
    """The common git folder, which all of a repository's worktrees share."""
    branch: str | None
    """Where consent lands; None for a detached HEAD."""
    head: str
    base: str
    from_worktree: bool = False
    """The base is a snapshot of the user's uncommitted edits on top of `head`."""
    stacked_on: str | None = None
    """The base is the result of this delegation, which had not landed."""
    existing: str | None = None
    """The tree of work that is done already. It is only judged, and never committed."""
    in_backlog: bool = False
    """It gets a runner only when those before it leave room under the ceiling."""
    plan: Plan
    terms: Terms = Terms()
    routes: dict[str, Choice] = {}
    """The first route of each lane, as it was shown."""
    warnings: tuple[str, ...] = ()
    rerun_of: str | None = None
    hardened_by: str | None = None
    bundle: str | None = None
    commission: Commission | None = None
    """Set for a draft and for a hardening."""
