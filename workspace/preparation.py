"""Making a fresh checkout ready: copied files, linked folders and the setup command."""

import hashlib
import json
import os
import re
from collections.abc import Sequence

from ..domain.activity import Line, Tell
from .checkout import Checkout
from .placing import place
from .process import Finished, run_shell
from .setup_cache import SetupCache
from .setup_key import split
from .setup_turn import turn
from .site import Lease
from .threads import in_thread

_MOST_NAMED = 200
_LONGEST_LINE = 8000
_WRITES_TO = {
    "node_modules": r"\b(?:npm|pnpm|yarn|bun) (?:ci|install|i)\b",
    ".venv": r"\b(?:uv sync|poetry install|pip3? install|-m venv)\b",
}


def _untold(line: Line) -> None:
    pass


async def prepare(lease: Lease, timeout_s: float, tell: Tell = _untold) -> Finished | None:
    """The run of the setup command, if one ran. A failed one leaves the checkout unusable."""
    preparation, checkout = lease.preparation, lease.checkout
    if not (preparation.setup or preparation.copies or preparation.links):
        return None
    placed = await in_thread(place, lease.site.repo.root, lease.folder, preparation)
    checkout.placed.write_text(json.dumps(placed))
    if not preparation.setup:
        return None
    if refused := _writes_to_link(lease, preparation.setup, placed):
        tell(Line("output", refused.output.strip()))
        return refused
    install, rest = split(preparation.setup)
    ran = await _install(lease, install, placed, timeout_s, tell)
    if rest and not (ran and ran.code):
        ran = await _run(rest, lease, timeout_s, tell)
    await in_thread(_settle, checkout, placed, ran is not None)
    return ran


def snapshot(checkout: Checkout) -> str:
    """The checkout as a tree, without what `prepare` put there."""
    return checkout.snapshot(checkout.placed_paths())


def _writes_to_link(lease: Lease, setup: str, placed: Sequence[str]) -> Finished | None:
    """With no sandbox, the install would go through the link and into the user's own folder."""
    for link in lease.preparation.links:
        if link in placed and link in _WRITES_TO and re.search(_WRITES_TO[link], setup):
            said = f"setup installs into {link}, which is linked to your own. Take it out of `link`.\n"
            return Finished(1, said, 0, False, len(said), hashlib.sha256(said.encode()).hexdigest())
    return None


async def _run(command: str, lease: Lease, timeout_s: float, tell: Tell) -> Finished:
    unfinished = b""

    def relay(chunk: bytes) -> None:
        nonlocal unfinished
        *whole, unfinished = re.split(rb"[\r\n]+", unfinished[-_LONGEST_LINE:] + chunk)
        for line in filter(None, whole):
            tell(Line("output", line.decode(errors="replace")))

    tell(Line("notice", f"Setup: {command}"))
    ran = await run_shell(command, lease.jail(), timeout_s, relay)
    relay(b"\n")
    return ran


async def _install(
    lease: Lease, command: str, placed: Sequence[str], timeout_s: float, tell: Tell
) -> Finished | None:
    cache = await in_thread(SetupCache, lease, command)
    if await in_thread(cache.restore):
        return None
    if cache.worth_waiting:
        secrets = await in_thread(lease.site.config.secrets_in, lease.site.repo.root, lease.preparation)
        async with turn(cache.lock, command, tell, secrets) as tell_all:
            if cache.worth_waiting and cache.stock is None:
                ran = await _run(command, lease, timeout_s, tell_all)
                if not ran.code:
                    await in_thread(lambda: cache.store(_outputs(lease.checkout, placed)))
                return ran
    return None if await in_thread(cache.restore) else await _run(command, lease, timeout_s, tell)


def _others(checkout: Checkout, *options: str) -> list[str]:
    listed = checkout.git.run("ls-files", "-z", "--others", *options)
    return [os.fsdecode(path).rstrip("/") for path in listed.split(b"\0")[:-1]]


def _outputs(checkout: Checkout, placed: Sequence[str]) -> list[str]:
    """All that is neither in the tree nor placed, with a whole folder as one name."""
    pending, found = _others(checkout, "--directory"), []
    while pending:
        path = pending.pop()
        if any(each.startswith(f"{path}/") for each in placed):
            pending += [f"{path}/{name}" for name in os.listdir(checkout.folder / path)]
        elif path not in placed:
            found.append(path)
    return sorted(found)


def _settle(checkout: Checkout, placed: Sequence[str], setup_ran: bool) -> None:
    """Keep setup's traces out of the diff: its new files, and its edits to tracked ones."""
    if setup_ran:
        checkout.git.run("read-tree", "--reset", "-u", checkout.git.text("write-tree"))
    outputs, loose = _outputs(checkout, placed), _others(checkout, "--exclude-standard")
    # Where setup left only a few files that git would see, a child may add its own beside them.
    if len(loose) <= _MOST_NAMED:
        names = b"".join(b"./%s\0" % os.fsencode(path) for path in outputs)
        ignored = checkout.git.attempt("check-ignore", "-z", "--stdin", "--no-index", stdin=names).out
        outputs = loose + [os.fsdecode(path[2:]) for path in ignored.split(b"\0")[:-1]]
    checkout.placed.write_text(json.dumps(list(dict.fromkeys([*placed, *outputs]))))
