"""How many failures a repository's checks seem to let through, by its latest delegations."""

from typing import NamedTuple

from ...domain.errors import UserError
from ...domain.lane import Attempt
from ...domain.lines import MARKED, RAN
from ...domain.text import count
from ...store.store import Store
from ...store.summaries import Query

_LATEST = 12
# Each share starts from this much good evidence, so that one bad result is not a habit.
_TRUSTED_RESULTS = 6
_TRUSTED_LINES = 30
_LEAST_THAT_COUNTS = 0.15


class Misses(NamedTuple):
    share: float = 0
    why: str = ""


WITHOUT_TESTS = Misses(0.5, "the checks run no tests")


def misses_in(store: Store, git_dir: str) -> Misses:
    verified = _verified_attempts(store, git_dir)
    worst = max(_sent_back(verified), _untested(verified))
    return worst if worst.share >= _LEAST_THAT_COUNTS else Misses()


def _verified_attempts(store: Store, git_dir: str) -> list[Attempt]:
    attempts: list[Attempt] = []
    for summary in store.search(Query(git_dir=git_dir, limit=_LATEST)):
        try:
            lanes = store.load(summary.id).lanes
        except UserError:
            continue  # One that a newer twokey wrote must not keep new work from starting.
        attempts += (attempt for lane in lanes for attempt in lane.attempts)
    return [attempt for attempt in attempts if attempt.outcome == "verified" and not attempt.by_hand]


def _sent_back(verified: list[Attempt]) -> Misses:
    back = sum(attempt.sent_back for attempt in verified)
    why = f"you sent back {back} of the last {count(len(verified), 'verified result')}"
    return Misses(back / (len(verified) + _TRUSTED_RESULTS), why)


def _untested(verified: list[Attempt]) -> Misses:
    evidence = [each.judgement.lines for each in verified if each.judgement and each.judgement.lines]
    marked = sum(lines.total(*MARKED) for lines in evidence)
    measured = sum(lines.total(*RAN, "not_run") for lines in evidence)
    why = f"the tests missed {marked} of the last {count(measured, 'changed line')}"
    return Misses(marked / (measured + _TRUSTED_LINES), why)
