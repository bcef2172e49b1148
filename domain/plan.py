"""Plans, their lanes and their checks."""

from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from .base import Many, UserModel, Word, fold_keys, nearest
from .route import Wish
from .scope import clean_glob
from .tags import Tags

MAX_LANES = 256
MAX_BEST_OF = 8
LONE_LANE = "main"
FOLLOW_UP_LANE = "follow-up"


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty. Write something or leave it out.")
    if "\0" in text:
        raise ValueError("it holds a NUL character. Remove that.")
    return text.strip()


Text = Annotated[str, AfterValidator(_not_blank)]
Scope = Many[Annotated[str, AfterValidator(clean_glob)]]
KnownFailures = Many[str]
"""Test ids, or the single word `base` for whatever fails there."""


class Check(UserModel):
    run: Text
    report: str | None = None
    coverage: str | None = None
    """An LCOV or Cobertura file that the command writes."""
    timeout_s: float | None = Field(default=None, gt=0)
    exclusive: bool = False
    final: bool = False

    @classmethod
    def reshape(cls, data: object) -> object:
        return {"run": data} if isinstance(data, str) else data


class Lane(Wish):
    name: Text = Field(default=LONE_LANE, max_length=64)
    goal: Text | None = None
    steps: Many[Text] = ()
    scope: Scope = ()
    tags: Tags = ()
    checks: Many[Check] | None = None
    after: Many[Text] = ()
    """The lanes whose results this one starts from."""
    read_only: bool = False
    optional: bool = False
    by_hand: bool = False
    fallbacks: Many[Wish] = ()
    retry_on: Word[Literal["startup", "any-failure"]] = "startup"
    retry_reason: str | None = None
    best_of: int = Field(default=1, ge=1, le=MAX_BEST_OF)

    @model_validator(mode="after")
    def _repeating_needs_a_reason(self) -> Self:
        if self.retry_on == "any-failure" and not (self.retry_reason or "").strip():
            raise ValueError('retry_on = "any-failure" can repeat side effects. Say why in retry_reason.')
        return self


class Plan(UserModel):
    goal: Text
    background: str = ""
    tags: Tags = ()
    constraints: Many[Text] = ()
    checks: Many[Check] | None = None
    """None takes the repository's default profile; an empty list means no check."""
    known_failures: KnownFailures = ()
    require_tested: bool | None = None
    """None leaves it to the repository."""
    evidence: bool = False
    """Briefs ask the child for one evidence record for each check."""
    lanes: Many[Lane]

    @classmethod
    def reshape(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        own = cls.keys()
        data = fold_keys(data, list(dict.fromkeys(own + Lane.keys())))
        lone = {key: data.pop(key) for key in list(data) if key not in own}
        lanes = data.get("lanes")
        if not lanes:
            return {**data, "lanes": [lone]}
        if lone:
            raise ValueError(f"{next(iter(lone))!r} belongs to a lane. Move it into one of the lanes.")
        if isinstance(lanes, list) and len(lanes) > MAX_LANES:
            raise ValueError(f"{len(lanes)} lanes are over the limit of {MAX_LANES}. Split the plan.")
        return data

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [name for lane in self.lanes for name in {lane.name, *contenders(lane)}]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"two lanes are named {twice!r}. Give each lane its own name.")
        return self

    @model_validator(mode="after")
    def _order_is_possible(self) -> Self:
        names = [lane.name for lane in self.lanes]
        for lane in self.lanes:
            for name in lane.after:
                if name not in names:
                    raise ValueError(
                        f"lane {lane.name!r} comes after the unknown lane {name!r}. {nearest(name, names)}"
                    )
        try:
            self.needs  # noqa: B018 (it raises for a cycle)
        except CycleError as error:
            circle = " after ".join(map(repr, reversed(error.args[1])))
            raise ValueError(f"`after` forms a cycle: {circle}. Remove one of these links.") from None
        return self

    @property
    def is_ordered(self) -> bool:
        return any(lane.after for lane in self.lanes)

    @property
    def needs(self) -> dict[str, tuple[str, ...]]:
        """For each lane, all that it starts from, directly or not. Both list earlier lanes first."""
        return _needs(tuple((lane.name, lane.after) for lane in self.lanes))

    def before(self, name: str) -> tuple[str, ...]:
        return self.needs.get(name, ())

    def are_ordered(self, one: str, other: str) -> bool:
        """Whether these two lanes can never run at the same time."""
        needs = self.needs
        return one in needs.get(other, ()) or other in needs.get(one, ())

    def lane(self, name: str) -> Lane:
        return next(lane for lane in self.lanes if lane.name == name)

    def goal_of(self, lane: Lane) -> str:
        return lane.goal or self.goal

    def tags_of(self, lane: Lane) -> tuple[str, ...]:
        return lane.tags or self.tags

    def checks_of(self, lane: Lane) -> tuple[Check, ...]:
        """A read-only lane runs only the checks that it names itself."""
        if lane.checks is not None:
            return lane.checks
        return () if lane.read_only else self.checks or ()


@lru_cache(maxsize=64)
def _needs(links: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, tuple[str, ...]]:
    after = dict(links)
    needs: dict[str, tuple[str, ...]] = {}
    for name in TopologicalSorter(after).static_order():
        reached = {each for direct in after[name] for each in (direct, *needs[direct])}
        needs[name] = tuple(each for each in needs if each in reached)
    return needs


def contenders(lane: Lane) -> tuple[str, ...]:
    """The names under which a lane runs: its own, or one for each of `best_of`."""
    if lane.best_of == 1:
        return (lane.name,)
    return tuple(f"{lane.name}.{number}" for number in range(1, lane.best_of + 1))
