"""A gap that recurs becomes a proposed rule. Once the user adopts it, later briefs carry it."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..domain.base import fold_key, nearest
from ..domain.errors import UserError
from ..store import rule_decisions as stored
from ..store.store import Store

RECURRENCE = 3
LONGEST_RULE = 2000
HOW_RULES_ARISE = f"A rule is proposed once {RECURRENCE} delegations here have had the same kind of gap."

Status = Literal["proposed", "adopted", "dismissed"]
_ORDER: tuple[Status, ...] = ("proposed", "adopted", "dismissed")


class BriefRule(NamedTuple):
    """The field names are those of `twokey rules --json`."""

    id: str
    """The kind of finding that recurred."""
    status: Status
    text: str
    delegations: int
    example: str
    example_from: str


@cache
def _wordings() -> dict[str, str]:
    return tomllib.loads((Path(__file__).with_name("prompts") / "rules.toml").read_text(encoding="utf-8"))


def _wording(kind: str) -> str:
    # A finding's message can quote a child's output, so none of it goes into a rule.
    return _wordings().get(kind) or _wordings()["other"].format(kind=kind.replace("_", " "))


def listed(store: Store, git_dir: str | Path) -> list[BriefRule]:
    """Proposed rules first, then adopted and dismissed ones."""
    gaps = store.read(stored.gaps, str(git_dir))
    rules = [
        BriefRule(
            g.kind, g.decision or "proposed", g.text or _wording(g.kind), g.delegations, g.example, g.latest
        )
        for g in gaps
        if g.decision or g.delegations >= RECURRENCE
    ]
    return sorted(rules, key=lambda rule: _ORDER.index(rule.status))


def adopted(store: Store, git_dir: str | Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(store.read(stored.adopted, str(git_dir))))


def decide(
    store: Store, git_dir: str | Path, name: str, decision: stored.Decision, text: str | None = None
) -> BriefRule:
    """Adopt or dismiss a rule, named by any unique prefix. `text` replaces its wording."""
    rule = _named(listed(store, git_dir), name)
    text = rule.text if text is None else " ".join(text.split())
    if not 0 < len(text) <= LONGEST_RULE:
        raise UserError(
            f"A rule takes 1 to {LONGEST_RULE:,} characters, and this has {len(text):,}. Reword it."
        )
    with store.writing() as db:
        stored.decide(db, str(git_dir), rule.id, decision, text)
    return rule._replace(status=decision, text=text)


def _named(rules: list[BriefRule], name: str) -> BriefRule:
    wanted = fold_key(name)
    close = [rule for rule in rules if wanted and fold_key(rule.id).startswith(wanted)]
    match [rule for rule in close if fold_key(rule.id) == wanted] or close:
        case [rule]:
            return rule
        case []:
            fix = nearest(wanted, [rule.id for rule in rules]) if rules else HOW_RULES_ARISE
            raise UserError(f"There is no rule {name!r}. {fix}")
    raise UserError(f"{name!r} could mean {' or '.join(rule.id for rule in close)}. Write more of it.")
