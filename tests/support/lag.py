"""`pytest --lag PART` makes one part slow, as a busy machine does by chance.

A test that fails only then acts on one part's news before another has caught up.
"""

import time

LAG_S = 0.7


def _after(patch, owner, name, seconds):
    usual = getattr(owner, name)

    def late(*args, **named):
        result = usual(*args, **named)
        time.sleep(seconds)
        return result

    patch.setattr(owner, name, late)


def runner(patch):
    """Every state on the way lasts long enough to be seen."""
    from twokey.coordinator.runner.context import Run

    _after(patch, Run, "record", LAG_S / 4)


def board(patch):
    """What the board shows is out of date."""
    from twokey.tui.board.watch import Watcher

    _after(patch, Watcher, "_look", LAG_S)


def screens(patch):
    """The screens above the board hear of a change late."""
    from twokey.tui.base import Base

    def slowed(usual):
        return lambda screen, seconds, *args, **named: usual(screen, seconds + LAG_S, *args, **named)

    for name in ("set_timer", "set_interval"):
        patch.setattr(Base, name, slowed(getattr(Base, name)))


def answers(patch):
    """The runner goes on before whoever asked it has its answer."""
    from twokey.coordinator.client import Client

    for name in ("perform", "start"):
        _after(patch, Client, name, LAG_S)


PARTS = {part.__name__: part for part in (runner, board, screens, answers)}
