"""`clean`: show and free disk."""

import click

from ..coordinator.api import refuse_in_child
from ..coordinator.api.setup import OldWork, clean_up, old_work
from ..domain.text import amount, count
from .common import json_option, open_client, print_json, say


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Only show what would be freed.")
@click.option("--old-work", "free_old", is_flag=True, help="Also free the files of delegations that ended.")
@json_option
def clean(dry_run: bool, free_old: bool, as_json: bool) -> None:
    """Free the disk that idle checkouts and caches take.

    History stays, and so does all work that still waits for you.
    """
    client = open_client()
    refuse_in_child(client.folder)
    items = clean_up(client, dry_run)
    old = list(old_work(client, free_old and not dry_run))
    freed: dict[str, int] = {}
    for item in items:
        if not item.kept:
            freed[item.kind] = freed.get(item.kind, 0) + item.size
    kept = [item for item in items if item.kept]
    history = sum(path.stat().st_size for path in client.home.data.glob("history.db*"))
    if as_json:
        stays = [{"path": str(item.path), "bytes": item.size, "reason": item.kept} for item in kept]
        print_json(
            {
                "dry_run": dry_run,
                "freed_bytes": sum(freed.values()),
                "freed": freed,
                "kept": stays,
                "history_bytes": history,
                "old_work": [_old_json(each) for each in old],
            }
        )
        return
    say(f"{'Would free' if dry_run else 'Freed'} {amount(sum(freed.values()))} in {client.home.data}")
    for kind, size in freed.items():
        say(f"  {amount(size):>9}  {kind}")
    say(f"Kept\n  {amount(history):>9}  history")
    for item in kept:
        say(f"  {amount(item.size):>9}  {item.path}: {item.kept}")
    _say_old(old)


def _old_json(old: OldWork) -> dict[str, object]:
    return {"repo": old.repo, "delegations": old.delegations, "bytes": old.size, "freed": old.freed}


def _say_old(old: list[OldWork]) -> None:
    if old:
        say("Files of delegations that have ended")
    for each in old:
        fate = "freed" if each.freed else each.kept or "kept"
        say(f"  {amount(each.size):>9}  {each.repo}, {count(len(each.delegations), 'delegation')}: {fate}")
    if any(each.freed for each in old):
        say("What git had packed already goes at a later `git gc`.")
    elif old:
        say("`twokey clean --old-work` frees them. Discarded work can then no longer be shown or resumed.")
