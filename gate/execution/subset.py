"""Finding the fewest lanes that fail together."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import combinations

Lanes = tuple[str, ...]
MOST_TRIED_IN_FULL = 5


async def smallest_failing(lanes: Sequence[str], fails: Callable[[Lanes], Awaitable[bool]]) -> Lanes:
    """`lanes` are known to fail together. Of many, it finds a set from which none can be left out."""
    suspects = tuple(lanes)
    if len(suspects) > MOST_TRIED_IN_FULL:
        suspects = await _needed((), suspects, fails)
    if len(suspects) > MOST_TRIED_IN_FULL:
        return suspects
    for size in range(1, len(suspects)):
        for few in combinations(suspects, size):
            if await fails(few):
                return few
    return suspects


async def _needed(kept: Lanes, suspects: Lanes, fails: Callable[[Lanes], Awaitable[bool]]) -> Lanes:
    """The suspects that `kept` needs in order to fail, found by halving (QuickXplain)."""
    if len(suspects) == 1:
        return suspects
    left, right = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    if await fails(kept + left):
        return await _needed(kept, left, fails)
    right = await _needed(kept + left, right, fails)
    return right if await fails(kept + right) else await _needed(kept + right, left, fails) + right
