"""Making a fresh checkout ready: copied files, linked folders and the setup command."""

import json
import shutil

from .checkout import Checkout
from .git import fields
from .process import Finished, run_shell
from .site import Lease
from .threads import in_thread

_PLACED = "placed.json"


async def prepare(lease: Lease, timeout_s: float) -> Finished | None:
    """The run of the setup command, if one ran. A failed one leaves the checkout unusable."""
    preparation, record = lease.preparation, lease.checkout.slot / _PLACED
    record.unlink(missing_ok=True)
    if not (preparation.setup or preparation.copies or preparation.links):
        return None
    await in_thread(_place, lease)
    ran = await run_shell(preparation.setup, lease.jail(), timeout_s) if preparation.setup else None
    untracked = await in_thread(lease.checkout.git.run, "ls-files", "-z", "--others", "--exclude-standard")
    record.write_text(json.dumps(fields(untracked)))
    return ran


def snapshot(checkout: Checkout) -> str:
    """The checkout as a tree, without what `prepare` put there."""
    record = checkout.slot / _PLACED
    return checkout.snapshot(json.loads(record.read_text()) if record.exists() else ())


def _place(lease: Lease) -> None:
    root = lease.site.repo.root
    for path in (*lease.preparation.copies, *lease.preparation.links):
        source, target = root / path, lease.folder / path
        if not source.exists() or target.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if path in lease.preparation.links:
            target.symlink_to(source)
        elif source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)
