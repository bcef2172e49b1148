"""What history shows of a route. The store keeps these, and the router reads them.

They are plain mutable classes because a replay updates them a million times.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .activity import Fault
from .route import Route

OVERALL = ""
"""The topic that every attempt belongs to. The others are its tags and its repository."""
_REPOSITORY = "repo:"

_SLUMP_LENGTH = 4
_SLUMP_CHANCE = 0.001
_KEPT_AFTER_SLUMP = 4
_MOST_SLUMP_TOPICS = 64


class Key(NamedTuple):
    """A route without its speed tier, which doesn't change how good it is."""

    provider: str
    model: str
    reasoning: str = ""

    @classmethod
    def of(cls, route: Route) -> "Key":
        return cls(route.provider, route.model, route.reasoning or "")

    @property
    def route(self) -> Route:
        return Route(provider=self.provider, model=self.model, reasoning=self.reasoning or None)


def topics_of(tags: Iterable[str], git_dir: str | None = None) -> tuple[str, ...]:
    return (*dict.fromkeys(filter(None, tags)), *([_REPOSITORY + git_dir] if git_dir else []))


def is_tag(topic: str) -> bool:
    return topic != OVERALL and not topic.startswith(_REPOSITORY)


class Lesson(NamedTuple):
    """One pass or failure."""

    topics: tuple[str, ...]
    first: bool
    passed: bool
    weight: float = 1
    at: float = 0


@dataclass(slots=True)
class Counts:
    """A route's results on one topic."""

    passed: int = 0
    tried: int = 0
    """These two are exact, for people. The next four are weighted, and a slump scales them down."""
    first_passes: float = 0
    first_fails: float = 0
    retry_passes: float = 0
    retry_fails: float = 0
    slump: int = 0
    """First attempts that have failed in a row."""
    slump_chance: float = 1
    """How likely that run was, at the earlier rate."""

    @property
    def first_rate(self) -> float:
        return self.first_passes / (self.first_passes + self.first_fails + 1)

    @property
    def slumped(self) -> bool:
        return self.slump >= _SLUMP_LENGTH and self.slump_chance < _SLUMP_CHANCE

    def add(self, lesson: Lesson, weight: float) -> None:
        if lesson.first and lesson.passed:
            self.first_passes = max(0, self.first_passes + weight)
        elif lesson.first:
            self.first_fails = max(0, self.first_fails + weight)
        elif lesson.passed:
            self.retry_passes = max(0, self.retry_passes + weight)
        else:
            self.retry_fails = max(0, self.retry_fails + weight)

    def extend_slump(self, rate: float) -> bool:
        """Whether this failure is the one that makes the run too unlikely to be luck."""
        before = self.slumped
        self.slump += 1
        self.slump_chance *= 1 - rate
        return self.slumped and not before

    def forget(self) -> None:
        """Scale down what came before the slump. The slump itself counts in full."""
        recent = min(self.slump, self.first_fails)
        earlier = self.first_passes + self.first_fails - recent
        if earlier > _KEPT_AFTER_SLUMP:
            self.first_passes *= _KEPT_AFTER_SLUMP / earlier
            self.first_fails = recent + (self.first_fails - recent) * _KEPT_AFTER_SLUMP / earlier


@dataclass(slots=True)
class Spend:
    """Over attempts that ran to their end. One of unknown cost is timed but not priced."""

    usd: float = 0
    priced: int = 0
    seconds: float = 0
    timed: int = 0

    def add(self, usd: float | None, seconds: float | None = None) -> None:
        if usd is not None:
            self.usd += usd
            self.priced += 1
        if seconds is not None:
            self.seconds += seconds
            self.timed += 1


class Cooldown(NamedTuple):
    key: Key
    fault: Fault
    until: float


@dataclass(slots=True)
class Record:
    topics: dict[str, Counts] = field(default_factory=dict)
    """The store loads only those that were asked for."""
    spend: Spend = field(default_factory=Spend)
    fast_spend: Spend = field(default_factory=Spend)
    claims: int = 0
    true_claims: int = 0
    slump_topics: list[str] = field(default_factory=list)
    worsened_at: float | None = None

    @property
    def overall(self) -> Counts:
        return self.topics[OVERALL] if OVERALL in self.topics else Counts()

    def learn(self, lesson: Lesson) -> None:
        known = [self.topics.setdefault(topic, Counts()) for topic in (OVERALL, *lesson.topics)]
        rate = self._earlier_rate(lesson) if lesson.first and not lesson.passed else 0
        for counts in known:
            counts.tried += 1
            counts.passed += lesson.passed
            counts.add(lesson, lesson.weight)
        if lesson.passed and (lesson.first or self.overall.slumped):
            self.slump_topics = []
            for counts in known:
                counts.slump, counts.slump_chance = 0, 1
        elif rate:
            self._watch_for_slump(lesson, rate)

    def unlearn(self, lesson: Lesson) -> None:
        """Take a lesson back, after the user has overruled it."""
        forgotten = lesson.first and self.worsened_at is not None and lesson.at < self.worsened_at
        for topic in (OVERALL, *lesson.topics):
            if counts := self.topics.get(topic):
                counts.tried = max(0, counts.tried - 1)
                counts.passed = max(0, counts.passed - lesson.passed)
                counts.add(lesson, 0 if forgotten else -lesson.weight)

    def _earlier_rate(self, lesson: Lesson) -> float:
        """How often it passed such work: at its weakest tag, and never if all the tags are new to it."""
        tags = [self.topics[topic] for topic in lesson.topics if is_tag(topic)]
        tried = [counts for counts in tags if counts.first_passes or counts.first_fails]
        return min((counts.first_rate for counts in tried), default=0) if tags else self.overall.first_rate

    def _watch_for_slump(self, lesson: Lesson, rate: float) -> None:
        """Stop trusting old results once a route keeps failing at work that it used to pass."""
        stale: list[str] = []
        for topic in filter(is_tag, lesson.topics):
            if self.topics[topic].extend_slump(rate):
                stale = [OVERALL, *lesson.topics]
        joined = [topic for topic in lesson.topics if topic not in self.slump_topics]
        self.slump_topics = (self.slump_topics + joined)[-_MOST_SLUMP_TOPICS:]
        if self.overall.extend_slump(rate):
            stale += [OVERALL, *self.slump_topics]
        elif self.overall.slumped:
            stale += joined
        for topic in stale:
            self.topics.setdefault(topic, Counts()).forget()
            self.worsened_at = lesson.at
