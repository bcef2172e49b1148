"""A throwaway copy of a delegation's files, prepared as for a check, for the user to try."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ...domain.activity import Tell
from ...domain.delegation import Delegation
from ...workspace.checkout import remove
from ...workspace.environment import environment
from ...workspace.preparation import prepare
from ...workspace.site import Site


class Copy(NamedTuple):
    folder: Path
    env: dict[str, str]
    warning: str = ""


@contextmanager
def throwaway_copy(site: Site, d: Delegation, base: str, tree: str, tell: Tell) -> Iterator[Copy]:
    # Never a folder that a lane gets later: a server that the user leaves running could write into that.
    slot = site.pool / f"shell-{os.urandom(4).hex()}"
    leasing = site.lease(base, tree, d.terms.preparation, prefer=str(slot / "work"), committed=True)
    with asyncio.Runner() as runner:
        held = AsyncExitStack()
        try:
            lease = runner.run(held.enter_async_context(leasing))
            setup = runner.run(prepare(lease, d.terms.check_timeout_s, tell))
            warning = (
                f"The setup command failed, with exit code {setup.code}." if setup and setup.code else ""
            )
            yield Copy(lease.folder, environment(lease), warning)
        finally:
            runner.run(held.aclose())
            remove(slot)
            slot.with_suffix(".lock").unlink(missing_ok=True)
