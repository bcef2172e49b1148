import asyncio

from support.repos import FIXED, write
from twokey.domain.project import Preparation
from twokey.workspace import trees
from twokey.workspace.preparation import prepare, snapshot
from twokey.workspace.process import run_shell


def test_lane_edits_become_a_tree_and_a_commit_is_blocked(site):
    async def work():
        base = site.repo.head()
        async with site.lease(base, base, Preparation()) as lease:
            await prepare(lease, 10)
            write(lease.folder, {"billing/total.py": FIXED, "new file.txt": "x\n"})
            status = await run_shell("git status --short", lease.jail(), 10)
            committed = await run_shell("git commit -am sneaky", lease.jail(), 10)
            return status, committed, trees.changes(site.repo, base, snapshot(lease.checkout))

    status, committed, changes = asyncio.run(work())
    assert " M billing/total.py" in status.output
    assert committed.code != 0
    assert [(c.path, c.status, c.added) for c in changes] == [
        ("billing/total.py", "modified", 1),
        ("new file.txt", "added", 1),
    ]
